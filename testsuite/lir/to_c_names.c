// Names that mean something to lir2c or to the C compiler after it stay the program's own.
// program: -fno-builtin
#include <stdio.h>

int abs(int);
double ldexp(double, int);
long labs(long n) { return n < 0 ? -n : n; }
int u32 = 1, lir_copy = 2, t1 = 3, L1 = 4;
static int f64(int i8) { return i8 + u32 + lir_copy + t1 + L1; }
static int (*volatile chosen)(int) = f64;

int main(void) {
    static const char text[] = "?" "?/ \"quoted\" \\ \377";
    printf("%d %ld %g %d %zu\n", abs(-8), labs(-9), ldexp(1, -2), chosen(5), sizeof text);
    return puts(text) < 0;
}
