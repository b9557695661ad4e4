// GNU C's vector types, from those narrower than a register to those wider.
// program: -Wno-psabi
#include <stdio.h>
#define SHOW(v) do { typeof(v) shown = v; \
    for (unsigned i = 0; i < sizeof shown / sizeof shown[0]; i++) printf("%g ", (double)shown[i]); puts(""); } while (0)
#define INTEGERS(type, bytes) do { typedef type vector __attribute__((vector_size(bytes))); \
    vector a = {seed, -7}, b = a * 3 + 2; \
    a[1] += 20; SHOW(a / b); SHOW(a % b); SHOW((a << 2 | b) ^ ~a); SHOW(-a >> (b & 3)); SHOW(a < b); \
    a -= b, a++; SHOW(a); SHOW(__builtin_shuffle(a, b, b)); SHOW(seed ? a : b); } while (0)
typedef float floats __attribute__((vector_size(16)));
typedef int ints __attribute__((vector_size(16)));
typedef double doubles __attribute__((vector_size(32)));
static volatile char seed = 5;
static floats global = {1.5, 2.5, -3};
__attribute__((noinline)) static floats scale(floats v, float by) { return v * by; }

int main(void) {
    INTEGERS(signed char, 4); INTEGERS(unsigned short, 8); INTEGERS(int, 16); INTEGERS(unsigned char, 16);
    INTEGERS(long long, 16); INTEGERS(unsigned, 64);
    SHOW(scale(global, seed) / (global + 1));
    SHOW(global >= 1.5f);
    SHOW((ints)global);
    SHOW(__builtin_convertvector(global, ints));
    SHOW(__builtin_convertvector(global, doubles) * 2);
    SHOW(__builtin_shufflevector(global, -global, 5, 0));
}
