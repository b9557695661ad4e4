/* The intrinsics of SSE2, without those that use MMX registers. */

#include <xmmintrin.h>

#ifndef _EMMINTRIN_H_INCLUDED
#define _EMMINTRIN_H_INCLUDED

typedef double __m128d __attribute__((__vector_size__(16), __may_alias__));
typedef double __m128d_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef long long __m128i __attribute__((__vector_size__(16), __may_alias__));
typedef long long __m128i_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef double __v2df __attribute__((__vector_size__(16)));
typedef char __v16qi __attribute__((__vector_size__(16)));
typedef short __v8hi __attribute__((__vector_size__(16)));
typedef unsigned char __v16qu __attribute__((__vector_size__(16)));
typedef unsigned short __v8hu __attribute__((__vector_size__(16)));
typedef unsigned __v4su __attribute__((__vector_size__(16)));
typedef unsigned long long __v2du __attribute__((__vector_size__(16)));

/* Doubles. */

#define _MM_SHUFFLE2(b, a) ((b) << 1 | (a))
#define _mm_shuffle_pd(a, b, lanes) __SSE_IMMEDIATE(__m128d, "shufpd", a, b, lanes)

__INTRINSIC __m128d _mm_setr_pd(double __a, double __b) { return (__m128d){__a, __b}; }
__INTRINSIC __m128d _mm_set_pd(double __b, double __a) { return (__m128d){__a, __b}; }
__INTRINSIC __m128d _mm_set1_pd(double __a) { return (__m128d){__a, __a}; }
__INTRINSIC __m128d __reverse_pd(__m128d __a) { return _mm_shuffle_pd(__a, __a, _MM_SHUFFLE2(0, 1)); }
__INTRINSIC double _mm_cvtsd_f64(__m128d __a) { return __a[0]; }
__INTRINSIC __m128d _mm_loadl_pd(__m128d __a, const double *__from) { return (__m128d){*__from, __a[1]}; }
__INTRINSIC __m128d _mm_loadh_pd(__m128d __a, const double *__from) { return (__m128d){__a[0], *__from}; }
__INTRINSIC void _mm_storel_pd(double *__to, __m128d __a) { *__to = __a[0]; }
__INTRINSIC void _mm_storeh_pd(double *__to, __m128d __a) { *__to = __a[1]; }

__SSE_FLOATING(__m128d, double, pd, sd)
__SSE_BINARY(_mm_sqrt_sd, __m128d, "sqrtsd")

#define _mm_set_pd1 _mm_set1_pd
#define _mm_load_pd1 _mm_load1_pd
#define _mm_store_pd1 _mm_store1_pd

/* Conversions, and casts that change no bit. */

__SSE_UNARY(_mm_cvtepi32_ps, __m128, "=x", __m128i, "cvtdq2ps")
__SSE_UNARY(_mm_cvtepi32_pd, __m128d, "=x", __m128i, "cvtdq2pd")
__SSE_UNARY(_mm_cvtps_epi32, __m128i, "=x", __m128, "cvtps2dq")
__SSE_UNARY(_mm_cvttps_epi32, __m128i, "=x", __m128, "cvttps2dq")
__SSE_UNARY(_mm_cvtpd_epi32, __m128i, "=x", __m128d, "cvtpd2dq")
__SSE_UNARY(_mm_cvttpd_epi32, __m128i, "=x", __m128d, "cvttpd2dq")
__SSE_UNARY(_mm_cvtps_pd, __m128d, "=x", __m128, "cvtps2pd")
__SSE_UNARY(_mm_cvtpd_ps, __m128, "=x", __m128d, "cvtpd2ps")
__SSE_MERGE(_mm_cvtsd_ss, __m128, __m128d, "x", "cvtsd2ss")
__SSE_MERGE(_mm_cvtss_sd, __m128d, __m128, "x", "cvtss2sd")

__INTRINSIC __m128 _mm_castpd_ps(__m128d __a) { return (__m128)__a; }
__INTRINSIC __m128 _mm_castsi128_ps(__m128i __a) { return (__m128)__a; }
__INTRINSIC __m128d _mm_castps_pd(__m128 __a) { return (__m128d)__a; }
__INTRINSIC __m128d _mm_castsi128_pd(__m128i __a) { return (__m128d)__a; }
__INTRINSIC __m128i _mm_castps_si128(__m128 __a) { return (__m128i)__a; }
__INTRINSIC __m128i _mm_castpd_si128(__m128d __a) { return (__m128i)__a; }

__INTRINSIC int _mm_cvtsi128_si32(__m128i __a) { return ((__v4si)__a)[0]; }
__INTRINSIC long long _mm_cvtsi128_si64(__m128i __a) { return __a[0]; }
__INTRINSIC __m128i _mm_cvtsi32_si128(int __a) { return (__m128i)(__v4si){__a}; }
__INTRINSIC __m128i _mm_cvtsi64_si128(long long __a) { return (__m128i){__a}; }
#define _mm_cvtsi128_si64x _mm_cvtsi128_si64
#define _mm_cvtsi64x_si128 _mm_cvtsi64_si128

/* Integers. */

#define __SSE_INTEGER(name, instruction) __SSE_BINARY(_mm_##name, __m128i, #instruction)
#define __SSE_COMPARISONS(bits, letter) \
    __SSE_INTEGER(cmpeq_epi##bits, pcmpeq##letter) \
    __SSE_INTEGER(cmpgt_epi##bits, pcmpgt##letter) \
    __INTRINSIC __m128i _mm_cmplt_epi##bits(__m128i __a, __m128i __b) { return _mm_cmpgt_epi##bits(__b, __a); }
#define __SSE_LANES(bits, lanes, widening) \
    __SSE_OPERATOR(_mm_add_epi##bits, __m128i, lanes, +) \
    __SSE_OPERATOR(_mm_sub_epi##bits, __m128i, lanes, -) \
    __SSE_INTEGER(unpacklo_epi##bits, punpckl##widening) \
    __SSE_INTEGER(unpackhi_epi##bits, punpckh##widening)
#define __SSE_SHIFT(name, bits, letter) \
    __SSE_INTEGER(name##_epi##bits, p##name##letter) \
    __INTRINSIC __m128i _mm_##name##i_epi##bits(__m128i __a, int __count) { \
        return _mm_##name##_epi##bits(__a, _mm_cvtsi32_si128(__count)); \
    }

__SSE_LANES(8, __v16qu, bw) __SSE_LANES(16, __v8hu, wd) __SSE_LANES(32, __v4su, dq) __SSE_LANES(64, __v2du, qdq)
__SSE_COMPARISONS(8, b) __SSE_COMPARISONS(16, w) __SSE_COMPARISONS(32, d)
__SSE_SHIFT(sll, 16, w) __SSE_SHIFT(sll, 32, d) __SSE_SHIFT(sll, 64, q)
__SSE_SHIFT(srl, 16, w) __SSE_SHIFT(srl, 32, d) __SSE_SHIFT(srl, 64, q)
__SSE_SHIFT(sra, 16, w) __SSE_SHIFT(sra, 32, d)
__SSE_OPERATOR(_mm_and_si128, __m128i, __v2di, &)
__SSE_OPERATOR(_mm_or_si128, __m128i, __v2di, |)
__SSE_OPERATOR(_mm_xor_si128, __m128i, __v2di, ^)
__SSE_INTEGER(andnot_si128, pandn)
__SSE_INTEGER(adds_epi8, paddsb) __SSE_INTEGER(adds_epi16, paddsw)
__SSE_INTEGER(adds_epu8, paddusb) __SSE_INTEGER(adds_epu16, paddusw)
__SSE_INTEGER(subs_epi8, psubsb) __SSE_INTEGER(subs_epi16, psubsw)
__SSE_INTEGER(subs_epu8, psubusb) __SSE_INTEGER(subs_epu16, psubusw)
__SSE_INTEGER(mullo_epi16, pmullw) __SSE_INTEGER(mulhi_epi16, pmulhw) __SSE_INTEGER(mulhi_epu16, pmulhuw)
__SSE_INTEGER(mul_epu32, pmuludq) __SSE_INTEGER(madd_epi16, pmaddwd) __SSE_INTEGER(sad_epu8, psadbw)
__SSE_INTEGER(avg_epu8, pavgb) __SSE_INTEGER(avg_epu16, pavgw)
__SSE_INTEGER(min_epu8, pminub) __SSE_INTEGER(min_epi16, pminsw)
__SSE_INTEGER(max_epu8, pmaxub) __SSE_INTEGER(max_epi16, pmaxsw)
__SSE_INTEGER(packs_epi16, packsswb) __SSE_INTEGER(packs_epi32, packssdw) __SSE_INTEGER(packus_epi16, packuswb)
__SSE_UNARY(_mm_movemask_epi8, int, "=r", __m128i, "pmovmskb")
__SSE_UNARY(_mm_move_epi64, __m128i, "=x", __m128i, "movq")

#define __SSE_PERMUTE(instruction, a, lanes) \
    __extension__({ \
        __m128i __permuted; \
        __asm__(instruction " %2, %1, %0" : "=x"(__permuted) : "x"((__m128i)(a)), "i"((lanes) & 255)); \
        __permuted; \
    })
#define __SSE_SHIFT_BYTES(instruction, a, count) \
    __extension__({ \
        __m128i __shifted; \
        __asm__(instruction " %2, %0" : "=x"(__shifted) : "0"((__m128i)(a)), "i"((count) & 255)); \
        __shifted; \
    })
#define _mm_shuffle_epi32(a, lanes) __SSE_PERMUTE("pshufd", a, lanes)
#define _mm_shufflelo_epi16(a, lanes) __SSE_PERMUTE("pshuflw", a, lanes)
#define _mm_shufflehi_epi16(a, lanes) __SSE_PERMUTE("pshufhw", a, lanes)
#define _mm_slli_si128(a, count) __SSE_SHIFT_BYTES("pslldq", a, count)
#define _mm_srli_si128(a, count) __SSE_SHIFT_BYTES("psrldq", a, count)
#define _mm_bslli_si128 _mm_slli_si128
#define _mm_bsrli_si128 _mm_srli_si128

__INTRINSIC int _mm_extract_epi16(__m128i __a, int __lane) { return ((__v8hu)__a)[__lane & 7]; }
__INTRINSIC __m128i _mm_insert_epi16(__m128i __a, int __value, int __lane) {
    __v8hi __lanes = (__v8hi)__a;
    __lanes[__lane & 7] = (short)__value;
    return (__m128i)__lanes;
}

__INTRINSIC __m128i _mm_setr_epi8(char __a, char __b, char __c, char __d, char __e, char __f, char __g, char __h,
        char __i, char __j, char __k, char __l, char __m, char __n, char __o, char __p) {
    return (__m128i)(__v16qi){__a, __b, __c, __d, __e, __f, __g, __h, __i, __j, __k, __l, __m, __n, __o, __p};
}
__INTRINSIC __m128i _mm_set_epi8(char __p, char __o, char __n, char __m, char __l, char __k, char __j, char __i,
        char __h, char __g, char __f, char __e, char __d, char __c, char __b, char __a) {
    return (__m128i)(__v16qi){__a, __b, __c, __d, __e, __f, __g, __h, __i, __j, __k, __l, __m, __n, __o, __p};
}
__INTRINSIC __m128i _mm_set1_epi8(char __a) {
    return (__m128i)(__v16qi){__a, __a, __a, __a, __a, __a, __a, __a, __a, __a, __a, __a, __a, __a, __a, __a};
}
__INTRINSIC __m128i _mm_setr_epi16(short __a, short __b, short __c, short __d, short __e, short __f, short __g,
        short __h) {
    return (__m128i)(__v8hi){__a, __b, __c, __d, __e, __f, __g, __h};
}
__INTRINSIC __m128i _mm_set_epi16(short __h, short __g, short __f, short __e, short __d, short __c, short __b,
        short __a) {
    return (__m128i)(__v8hi){__a, __b, __c, __d, __e, __f, __g, __h};
}
__INTRINSIC __m128i _mm_set1_epi16(short __a) { return (__m128i)(__v8hi){__a, __a, __a, __a, __a, __a, __a, __a}; }
__INTRINSIC __m128i _mm_setr_epi32(int __a, int __b, int __c, int __d) {
    return (__m128i)(__v4si){__a, __b, __c, __d};
}
__INTRINSIC __m128i _mm_set_epi32(int __d, int __c, int __b, int __a) { return (__m128i)(__v4si){__a, __b, __c, __d}; }
__INTRINSIC __m128i _mm_set1_epi32(int __a) { return (__m128i)(__v4si){__a, __a, __a, __a}; }
__INTRINSIC __m128i _mm_set_epi64x(long long __b, long long __a) { return (__m128i)(__v2di){__a, __b}; }
__INTRINSIC __m128i _mm_set1_epi64x(long long __a) { return (__m128i)(__v2di){__a, __a}; }
__INTRINSIC __m128i _mm_setzero_si128(void) { return (__m128i){0}; }
__INTRINSIC __m128i _mm_undefined_si128(void) { return (__m128i){0}; }

/* Memory. */

#define __SSE_PART(bits, lane, lanes) \
    __INTRINSIC __m128i _mm_loadu_si##bits(const void *__from) { \
        lane __part; \
        __builtin_memcpy(&__part, __from, sizeof __part); \
        return (__m128i)(lanes){__part}; \
    } \
    __INTRINSIC void _mm_storeu_si##bits(void *__to, __m128i __a) { \
        lane __part = ((lanes)__a)[0]; \
        __builtin_memcpy(__to, &__part, sizeof __part); \
    }

__SSE_PART(16, short, __v8hi) __SSE_PART(32, int, __v4si) __SSE_PART(64, long long, __v2di)
__INTRINSIC __m128i _mm_load_si128(const __m128i *__from) { return *__from; }
__INTRINSIC __m128i _mm_loadu_si128(const __m128i_u *__from) { return *__from; }
__INTRINSIC __m128i _mm_loadl_epi64(const __m128i_u *__from) { return _mm_loadu_si64(__from); }
__INTRINSIC void _mm_store_si128(__m128i *__to, __m128i __a) { *__to = __a; }
__INTRINSIC void _mm_storeu_si128(__m128i_u *__to, __m128i __a) { *__to = __a; }
__INTRINSIC void _mm_storel_epi64(__m128i_u *__to, __m128i __a) { _mm_storeu_si64(__to, __a); }
__SSE_STREAM(_mm_stream_si128, __m128i, __m128i, "x", "movntdq")
__SSE_STREAM(_mm_stream_si32, int, int, "r", "movnti")
__SSE_STREAM(_mm_stream_si64, long long, long long, "r", "movnti")
__INTRINSIC void _mm_maskmoveu_si128(__m128i __a, __m128i __mask, char *__to) {
    __asm__ __volatile__("maskmovdqu %1, %0" : : "x"(__a), "x"(__mask), "D"(__to) : "memory");
}
__INTRINSIC void _mm_clflush(const void *__line) { __asm__ __volatile__("clflush (%0)" : : "r"(__line) : "memory"); }
__INTRINSIC void _mm_lfence(void) { __asm__ __volatile__("lfence" : : : "memory"); }
__INTRINSIC void _mm_mfence(void) { __asm__ __volatile__("mfence" : : : "memory"); }

#endif
