// Division by constants agrees with division by the same numbers in variables, at every width.
#include <stdio.h>
static int wrong;
#define CHECK(T, D) { volatile T by = (T)(D); T x = (T)probe; wrong += x / (T)(D) != x / by || x % (T)(D) != x % by; }
#define SOME(T) CHECK(T, 2) CHECK(T, 3) CHECK(T, 7) CHECK(T, 8) CHECK(T, 10) CHECK(T, 14) CHECK(T, 127) CHECK(T, -2) CHECK(T, -7) \
    CHECK(T, -128) CHECK(T, 641) CHECK(T, 0x7fffffff - 2) CHECK(T, 0x8000000000000005ull) CHECK(T, 1000000007)
int main(void) {
    for (int shift = 0; shift < 64; shift++)
        for (int near = -9; near <= 9; near++) {
            unsigned long long probe = (near & 1 ? 1ull << shift : -(1ull << shift)) + near / 2;
            SOME(signed char) SOME(unsigned short) SOME(int) SOME(unsigned) SOME(long long) SOME(unsigned long long)
        }
    printf("%d\n", wrong);
}
