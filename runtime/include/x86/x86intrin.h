/* The vector intrinsics, and those for single integer instructions. */

#ifndef _X86INTRIN_H_INCLUDED
#define _X86INTRIN_H_INCLUDED

#include <immintrin.h>

__INTRINSIC unsigned long long __rdtsc(void) {
    unsigned __low, __high;
    __asm__ __volatile__("rdtsc" : "=a"(__low), "=d"(__high));
    return (unsigned long long)__high << 32 | __low;
}

__INTRINSIC unsigned _rotl(unsigned __a, int __count) { return __a << (__count & 31) | __a >> (-__count & 31); }
__INTRINSIC unsigned _rotr(unsigned __a, int __count) { return __a >> (__count & 31) | __a << (-__count & 31); }
__INTRINSIC int _bit_scan_forward(int __a) { return __builtin_ctz(__a); }
__INTRINSIC int _bit_scan_reverse(int __a) { return 31 - __builtin_clz(__a); }
__INTRINSIC int _bswap(int __a) { return __builtin_bswap32(__a); }
__INTRINSIC long long _bswap64(long long __a) { return __builtin_bswap64(__a); }
#define _rdtsc() __rdtsc()

#endif
