// Each builtin gives the same answer for constants as at run time.
#include <limits.h>
#include <math.h>
#include <stdio.h>
#define BITS(x) printf("%d %d %d %d %d %d %llx\n", __builtin_clzll(x), __builtin_ctz(x), __builtin_popcountl(x), \
    __builtin_parity(x), __builtin_ffsll(x), __builtin_clrsb(x), (unsigned long long)__builtin_bswap64(x))
#define CLASS(x) printf("%d%d%d%d%d%d ", fpclassify(x), !!isnan(x), isinf(x), isfinite(x), isnormal(x), !!signbit(x))
#define OVERFLOW(type, a, b) do { type r; \
    printf("%d", __builtin_add_overflow(a, b, &r)), printf(":%llx ", (long long)r); \
    printf("%d", __builtin_sub_overflow(a, b, &r)), printf(":%llx ", (long long)r); \
    printf("%d", __builtin_mul_overflow(a, b, &r)), printf(":%llx ", (long long)r); } while (0)
#define ALL_RESULTS(a, b) OVERFLOW(signed char, a, b); OVERFLOW(unsigned, a, b); OVERFLOW(int, a, b); \
    OVERFLOW(long long, a, b); OVERFLOW(unsigned long long, a, b); puts("")
static void *buffer[5];
__attribute__((noinline)) static void leave(void) { __builtin_longjmp(buffer, 1); }
static inline __attribute__((always_inline)) int forward(const char *format, ...) {
    return printf(format, __builtin_va_arg_pack_len(), __builtin_va_arg_pack());
}
struct record { char name[10]; int after; } records[3];

int main(void) {
    volatile long long values[] = {0, 1, -1, 100, INT_MAX, INT_MIN, 1LL << 32, LLONG_MAX, LLONG_MIN};
    BITS(-4096), BITS(values[3]), BITS(100), BITS(values[2] * 4096);
    for (int i = 0; i < 9; i++)
        for (int j = 0; j < 9; j++) {
            ALL_RESULTS(values[i], values[j]);
            ALL_RESULTS((int)values[i], (unsigned long long)values[j]);
            ALL_RESULTS((unsigned)values[i], (unsigned)values[j]);
        }
    volatile double reals[] = {0, -0.0, 1, -INFINITY, NAN, 1e-310};
    for (int i = 0; i < 6; i++) CLASS(reals[i]), CLASS((float)reals[i]), CLASS((long double)reals[i]);
    CLASS(-INFINITY), CLASS(1e-310), CLASS(NAN);
    printf("%d %d %d %g %Lg\n", isunordered(reals[4], 1), islessgreater(reals[0], reals[1]), isless(reals[0], 1),
           copysign(2, reals[1]), copysignl(2, reals[3]));
    _Static_assert(__builtin_mul_overflow_p(INT_MAX, 2, 0) && !__builtin_add_overflow_p(1, 2, (char)0), "");
    printf("%zu %zu %zu %g\n", __builtin_object_size(&records[1].name[2], 1), __builtin_object_size(records[1].name, 0),
           __builtin_object_size((void *)values[1], 0), __builtin_powi(reals[2] * 2, 10));
    forward("%d %s %g\n", "two", 2.0);
    if (__builtin_setjmp(buffer) == 0) leave();
    printf("%s %d %s\n", __func__, __builtin_LINE(), __builtin_FUNCTION());
}
