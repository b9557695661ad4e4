// run: -fsyntax-only -Wall
#include <stdio.h>
#include <stdlib.h>
static int idle; // warning: 'idle' defined but not used
static void sleeping(void) {} // warning: 'sleeping' defined but not used
static inline void helper(void) {}
enum colour { RED, GREEN };

void unused(int n) {
    int never; // warning: unused variable 'never'
    int written; // warning: 'written' set but not used
    int excused __attribute__((unused));
    written = 1;
    n == 1; // warning: has no effect
spot: // warning: label 'spot' defined but not used
    (void)n;
}

int uninitialized(int n) {
    int sum, later, maybe, through;
    for (int i = 0; i < n; i++) {
        sum += i; // warning: 'sum' is used uninitialized
        if (i > 0) n -= later;
        later = i;
    }
    if (n) maybe = 1;
    if (scanf("%d", &through) != 1) return 0;
    return sum + (n ? maybe : through);
}

int falls(int n) {
    if (n) return 1;
} // warning: control reaches end of non-void function

int never_falls(int n) {
    switch (n) {
    case 0: return 1;
    case 1: for (;;) {}
    default: abort();
    }
}

void slips(int a, int b, enum colour colour, unsigned char *bytes) {
    if (a = b) {} // warning: assignment used as truth value
    if ((a = b)) {}
    if (a & b == 1) {} // warning: around '==' within '&'
    if (a || b && a) {} // warning: around '&&' within '||'
    puts(bytes); // warning: signedness
    switch (colour) { case RED: break; } // warning: 'GREEN' not handled
}

void formats(long big, size_t size, float real, char *text) {
    printf("%ld %zu %*.*f %s %p %%\n", big, size, 1, 2, real, text, (void *)text);
    printf("%d\n", big); // warning: format '%d' expects an argument of type 'int', but it has type 'long'
    printf("%s\n"); // warning: but there is none
    printf("\n", big); // warning: too many arguments for format
    printf("%y\n"); // warning: unknown conversion '%y'
    sscanf(text, "%f %*d %[^]]", &real, text);
    sscanf(text, "%lf", &real); // warning: type 'double *'
}
