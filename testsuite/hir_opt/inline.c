// run: --emit=hir -coins:hirOpt=inline/cpf/dce
// has: (function constant
// then: (return (constant int 49))
// count 0: (function int int)) square)
// count 0: (function int int)) sign)
// count 1: (function int int)) opaque)
// has: (function int int)) factorial)
// run: --emit=hir -coins:hirOpt=inline.3
// has: (function int int)) square)
// program:
// passes: hirOpt=inline hirOpt=inline/inlinedepth.4/cpf/pre/dce
#include <stdio.h>
struct pair { int a, b; };
static int square(int n) { return n * n; }
static int sign(int n) { if (n < 0) return -1; switch (n) { case 0: return 0; } return 1; }
static int next(void) { static int count; return ++count; }
static struct pair swapped(struct pair p) { return (struct pair){p.b, p.a}; }
static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
__attribute__((noinline)) static int opaque(int n) { return n; }

int constant(void) { int x = square(7); return x; }

int main(void) {
    struct pair p = {1, 2};
    for (int n = next() - 2; sign(n - 3) < 0; n += next()) {
        p = swapped(p);
        printf("%d %d %d %d\n", n && square(sign(n)), swapped(p).a, factorial(n + 5), opaque(n));
    }
    return constant() - 49;
}
