// The intrinsics of SSE and SSE2 give the bits that gcc's give, and cpuid.h reads the same processor.
#include <cpuid.h>
#include <emmintrin.h>
#include <stdio.h>
#include <string.h>

static void show(const char *what, const void *value, size_t size) {
    while (size)
        printf("%02x", ((const unsigned char *)value)[--size]);
    printf(" %s\n", what);
}

#define SHOW(e) { __typeof__(e) value = e; show(#e, &value, sizeof value); }
#define STORED(statement) { memset(&out, 0x55, sizeof out); statement; show(#statement, &out, sizeof out); }
#define PAIR(name) SHOW(_mm_##name(a, b))
#define FOUR(one, two, three, four) PAIR(one) PAIR(two) PAIR(three) PAIR(four)
#define BOTH(one, two, p, s) FOUR(one##_##p, one##_##s, two##_##p, two##_##s)
#define SHIFT(name, bits) SHOW(_mm_##name##i_epi##bits(a, 5)) SHOW(_mm_##name##_epi##bits(b, _mm_cvtsi32_si128(bits)))
#define FLOATING(lane, p, s) \
    BOTH(add, sub, p, s) BOTH(mul, div, p, s) BOTH(min, max, p, s) BOTH(cmpeq, cmpneq, p, s) BOTH(cmplt, cmpnlt, p, s) \
    BOTH(cmple, cmpnle, p, s) BOTH(cmpgt, cmpngt, p, s) BOTH(cmpge, cmpnge, p, s) BOTH(cmpord, cmpunord, p, s) \
    FOUR(and_##p, or_##p, xor_##p, andnot_##p) FOUR(unpacklo_##p, unpackhi_##p, move_##s, comieq_##s) \
    FOUR(comilt_##s, comige_##s, ucomineq_##s, ucomigt_##s) \
    SHOW(_mm_shuffle_##p(a, b, 1)) SHOW(_mm_sqrt_##p(b)) SHOW(_mm_movemask_##p(a)) SHOW(_mm_set_##s(3)) \
    SHOW(_mm_cvt##s##_si32(a)) SHOW(_mm_cvtt##s##_si64(a)) SHOW(_mm_cvtsi32_##s(a, -9)) SHOW(_mm_cvtsi64_##s(a, 1ll << 40)) \
    SHOW(_mm_cvt##p##_epi32(a)) SHOW(_mm_cvtt##p##_epi32(a)) SHOW(_mm_load1_##p((lane *)&a)) SHOW(_mm_loadr_##p((lane *)&a)) \
    STORED(_mm_storer_##p((lane *)&out, a)) STORED(_mm_store1_##p((lane *)&out, a)) \
    STORED(_mm_store_##s((lane *)&out, a)) STORED(_mm_stream_##p((lane *)&out, _mm_loadu_##p((lane *)&b)))

static __m128i out;

static void floats(__m128 a, __m128 b) {
    FLOATING(float, ps, ss)
    PAIR(movehl_ps) PAIR(movelh_ps) SHOW(_mm_rcp_ps(b)) SHOW(_mm_rsqrt_ss(b)) SHOW(_mm_sqrt_ss(b)) SHOW(_mm_cvtps_pd(a))
    SHOW(_mm_loadh_pi(a, (__m64 *)&b)) STORED(_mm_storel_pi((__m64 *)&out, a))
    __m128 c = _mm_set1_ps(7), d = _mm_setzero_ps();
    _MM_TRANSPOSE4_PS(a, b, c, d);
    SHOW(a) SHOW(b) SHOW(c) SHOW(d)
}

static void doubles(__m128d a, __m128d b) {
    FLOATING(double, pd, sd)
    PAIR(sqrt_sd) SHOW(_mm_cvtpd_ps(a)) SHOW(_mm_loadh_pd(a, (double *)&b)) SHOW(_mm_cvtsd_ss(_mm_castpd_ps(b), a))
}

static void integers(__m128i a, __m128i b) {
    FOUR(add_epi8, add_epi16, add_epi32, add_epi64) FOUR(sub_epi8, sub_epi16, sub_epi32, sub_epi64)
    FOUR(adds_epi8, adds_epi16, adds_epu8, adds_epu16) FOUR(subs_epi8, subs_epi16, subs_epu8, subs_epu16)
    FOUR(unpacklo_epi8, unpacklo_epi16, unpacklo_epi32, unpacklo_epi64)
    FOUR(unpackhi_epi8, unpackhi_epi16, unpackhi_epi32, unpackhi_epi64)
    FOUR(cmpeq_epi8, cmpgt_epi16, cmplt_epi32, cmplt_epi8) FOUR(and_si128, or_si128, xor_si128, andnot_si128)
    FOUR(mullo_epi16, mulhi_epi16, mulhi_epu16, mul_epu32) FOUR(madd_epi16, sad_epu8, avg_epu8, avg_epu16)
    FOUR(min_epu8, min_epi16, max_epu8, max_epi16) PAIR(packs_epi16) PAIR(packs_epi32) PAIR(packus_epi16)
    SHIFT(sll, 16) SHIFT(sll, 32) SHIFT(sll, 64) SHIFT(srl, 16) SHIFT(srl, 32) SHIFT(srl, 64) SHIFT(sra, 16) SHIFT(sra, 32)
    SHOW(_mm_slli_si128(_mm_srli_si128(a, 3), 1)) SHOW(_mm_shuffle_epi32(_mm_shufflelo_epi16(a, 27), 78))
    SHOW(_mm_shufflehi_epi16(a, 177)) SHOW(_mm_movemask_epi8(a)) SHOW(_mm_move_epi64(a)) SHOW(_mm_cvtepi32_ps(a))
    SHOW(_mm_extract_epi16(a, 5)) SHOW(_mm_insert_epi16(a, -2, 6)) SHOW(_mm_cvtsi128_si64(a)) SHOW(_mm_cvtepi32_pd(a))
    SHOW(_mm_set1_epi8(-3)) SHOW(_mm_set_epi64x(1, -2)) SHOW(_mm_loadl_epi64(&b)) SHOW(_mm_loadu_si32((char *)&b + 1))
    SHOW(_mm_loadu_si128((const __m128i *)("an unaligned piece of text" + 1)))
    STORED(_mm_storel_epi64(&out, a)) STORED(_mm_maskmoveu_si128(a, b, (char *)&out); _mm_mfence())
}

int main(void) {
    unsigned a, b, c = 0, d;
    floats(_mm_set_ps(-1.5f, 2, 1e6f, -2.5f), _mm_setr_ps(4, 1e6f, 0.25f, 9));
    doubles(_mm_set_pd(3.5, -1e3 / 3), _mm_setr_pd(2, 3.5));
    integers(_mm_setr_epi16(1, -2, 32767, -32768, 255, -256, 77, 0x1234), _mm_set_epi32(0x12348000, -1, 0x7fff0001, 0xff01));
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    SHOW(_MM_GET_ROUNDING_MODE())
    SHOW(__get_cpuid_max(0, &b)) SHOW(b == signature_INTEL_ebx || b == signature_AMD_ebx)
    SHOW(__get_cpuid(1, &a, &b, &c, &d) && d & bit_SSE2) SHOW(c & (bit_AVX | bit_SSE4_2 | bit_POPCNT))
    return 0;
}
