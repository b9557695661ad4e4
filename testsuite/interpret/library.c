// The interpreter's C library prints what glibc prints.
// interpret: yes
#include <complex.h>
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf escape;

static void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stdout, format, arguments);
    va_end(arguments);
}

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int give_up(const void *a, const void *b) { longjmp(escape, 7); }
static void goodbye(void) { puts("goodbye"); }

static void formats(void) {
    static const double reals[] = {0, -0.0, 0.5, 1.5, 2.5, 0.000099999, 1e-5, 123456.5, 999.9999995, 1e23, 0.1, DBL_MAX, 5e-324};
    char small[5];
    int count;
    say("%d|%5d|%-5d|%05d|%+d|% d|%.3d|%.0d|%hhd|%hu|%lld|%zu\n", -1, 2, 3, -4, 5, 6, 7, 0, 200, -1, -1ll << 40, sizeof small);
    say("%x|%#X|%#o|%#o|%08.3x|%*d|%-*d|%.*s|%5s|%c|%%|%p\n", 255, 255, 8, 0, 1, -3, 1, 3, 1, 2, "abc", "abc", 'x', NULL);
    for (size_t index = 0; index < sizeof reals / sizeof *reals; index++) {
        double x = reals[index];
        printf("%f %.0f %#.0f %e %.0E %g %.12g %#g %010.2f %a %.1a\n", x, x, x, x, x, x, x, x, x, x, x);
    }
    printf("%f %5F %+e %Lg %.25Lf %La\n", INFINITY, -INFINITY, NAN, LDBL_MAX, 0.1L, 3.0L);
    printf("%d %s%n", snprintf(small, sizeof small, "%d", 1234567), "x", &count);
    printf(" %d %s\n", count, small);
}

static void scanning(void) {
    char word[8], set[8], letter, *end;
    int number, hex, used;
    float narrow;
    double wide;
    printf("%d ", sscanf(" 12,0x1f abc]d -1.5e2 inf!", "%d ,%i %2s%c%[]d]%f %lf%n", &number, &hex, word, &letter, set, &narrow, &wide, &used));
    printf("%d %d %s %c %s %g %g %d\n", number, hex, word, letter, set, narrow, wide, used);
    printf("%d %d %d\n", sscanf("", "%d", &number), sscanf("x", "%d", &number), sscanf("1 2", "%*d%d%d", &number, &hex));
    printf("%ld %lu %d %g", strtol(" -0777", NULL, 0), strtoul("-1", NULL, 10), atoi("42nd"), atof(".5e"));
    printf(" %ld", strtol("99999999999999999999z", &end, 10));
    printf(" %d %s %a\n", errno == ERANGE, end, strtod("0x1.8p1", NULL));
}

static void strings(void) {
    char line[32] = "one, two;;three", *copy = strdup(line);
    for (char *word = strtok(copy, ",; "); word; word = strtok(NULL, ",; "))
        printf("%s:%zu ", word, strcspn(word, "e"));
    strncat(strncpy(copy, "abcdef", 3), "xyz", 2);
    printf("%s %s %s %d %d\n", copy, strstr(line, "two"), strrchr(line, ';'), strcmp("a", line) < 0, !memchr(line, 'z', 32));
    for (int code = -1; code < 256; code += 5)
        printf("%x", !!isalpha(code) + 2 * !!isspace(code) + 4 * !!ispunct(code) + 8 * (toupper(code) != code));
    printf(" %s\n", strerror(EDOM));
    free(realloc(copy, 100));
}

int main(void) {
    static volatile double two = 2;
    static volatile double complex z = 3 + 4 * I;
    int numbers[8], exponent;
    formats();
    scanning();
    strings();
    srand(99);
    for (int index = 0; index < 8; index++)
        numbers[index] = rand() % 1000;
    qsort(numbers, 8, sizeof *numbers, by_value);
    printf("%d %d %td %d\n", numbers[0], numbers[7], (int *)bsearch(numbers + 5, numbers, 8, sizeof(int), by_value) - numbers, div(-7, 2).rem);
    if (!setjmp(escape))
        qsort(numbers, 8, sizeof *numbers, give_up);
    printf("%a %a %a %a %ld ", sin(two), powf(two, 0.3f), fmod(7.5, two), ldexp(frexp(two * 5, &exponent), -1074), lround(two + 0.5));
    errno = 0;
    printf("%d %d ", exponent, !!isnan(log(-two)));
    printf("%d %a\n", errno == EDOM, cimag(z * z / (z - 7)));
    atexit(goodbye);
    exit(3);
}
