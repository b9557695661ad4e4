// Dense, sparse and few-target switches, at the ends of their types' ranges.
// program: -w
// run: -O2 -S -o -
// has: jmp *
// has: btq
#include <limits.h>
#include <stdio.h>
#define KEEP __attribute__((noinline))
KEEP int dense(signed char c) {
    switch (c) { case -3: return puts("a"); case -2: return putchar('b'); case 0: return printf("%d", c); case 1: return fflush(stdout);
                 case 2: return puts("e"); case 4: return 9; default: return 0; }
}
KEEP int sparse(long long n) {
    switch (n) { case LLONG_MIN: return 1; case -70000: return 2; case 5: return 3; case 1000: return 4; case 1 << 20: return 5;
                 case 1LL << 40: return 6; case LLONG_MAX: return 7; default: return 0; }
}
KEEP void blank(unsigned c) {
    switch (c) { case ' ': case '\t': case '\r': case ',': case ';': puts("blank"); }
}
int main(void) {
    static const long long probes[] = {LLONG_MIN, LLONG_MIN + 1, -70000, -3, -2, -1, 0, 1, 2, 3, 4, 5, 9, 32, 59, 1000, 1 << 20, 1LL << 40, LLONG_MAX};
    for (unsigned i = 0; i < sizeof probes / sizeof *probes; i++) {
        int first = dense(probes[i]);
        blank(probes[i]);
        printf(" %d %d\n", first != 0, sparse(probes[i]));
    }
}
