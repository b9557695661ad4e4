// 128-bit integers and floats, and conversions between every width.
#include <stdio.h>
#ifdef __SIZEOF_INT128__
static void show(unsigned __int128 n) { printf("%016llx%016llx\n", (unsigned long long)(n >> 64), (unsigned long long)n); }
static __int128 folded = ((__int128)-5 << 70) / 3;

int main(void) {
    volatile long long seed = -0x123456789abcdef;
    __int128 a = seed, b = (a << 40) * 12345;
    show(folded), show(b), show(b / a), show(b % 1000003), show((unsigned __int128)b >> 67), show(-b ^ ~a), show((double)b);
    _Float128 quad = b;
    quad = quad / 7 + 0.25f128;
    show((__int128)quad), printf("%g %Lg %d\n", (double)quad, (long double)b, quad < 0);
    switch (b) { case 1: puts("one"); break; case (__int128)1 << 100: puts("large"); break; default: puts("other"); }
    printf("%d", __builtin_mul_overflow(b, b, &a)), printf("%d", __builtin_add_overflow(b, 1u, &a));
    unsigned __int128 u;
    printf("%d", __builtin_sub_overflow(b, seed, &u)), printf("%d\n", __builtin_mul_overflow(seed, seed, &u));
}
#else
int main(void) {}
#endif
