// Complex arithmetic, constant and at run time, and the type-generic mathematics.
#include <stdarg.h>
#include <stdio.h>
#include <tgmath.h>
#define SHOW(z) printf("%Lg%+Lgi ", (long double)__real__(z), (long double)__imag__(z))
static double complex folded = (1 + 2 * I) * (3 - I) / (1 + I) - 0.5;
static float complex twice(float complex z) { return z + z; }
static long double complex last(int count, ...) {
    va_list list;
    va_start(list, count);
    long double complex z = va_arg(list, double complex);
    z += va_arg(list, long double complex);
    va_end(list);
    return z;
}

int main(void) {
    volatile double x = 3, y = -4;
    double complex z = CMPLX(x, y), w = z;
    SHOW(folded), SHOW(z * w), SHOW(z / (w + 1)), SHOW(2 - z), SHOW(z * 2.0f), SHOW(1 / z), SHOW(-z), SHOW(~z);
    w *= I, w += 1, w /= 2, w++;
    __imag__ z = 7;
    SHOW(w), SHOW(z), SHOW(twice(z)), SHOW(last(2, z, 1.5L * w)), SHOW(x ? z : 1);
    printf("\n%d %d %d %d %d\n", z == w, z != 3, !z, (_Bool)CMPLX(0, x), (int)z);
    _Complex int gaussian = 7 + 3i, other = {0};
    other += gaussian * gaussian / (1 - 1i);
    SHOW(other);
    double real = 2;
    real *= z;
    SHOW(CMPLX(INFINITY, 0) * x);
    printf("%g %g %zu %zu %zu\n", real, fabs(CMPLX(x, y)), sizeof sqrt(1.0f), sizeof pow(1, 2.0f), sizeof exp(1.0L * z));
}
