// run: --emit=hir -coins:hirOpt=pre
// has: (function partial
// then: (assign int %... (multiply int (load int a) (load int b)))
// then: (assign int %... (multiply int (load int a) (load int b)))
// then: (return (add int (load int x) (load int %
// then: (function invariant
// then: (xor int
// then: (condition
// count 1: (xor int
// then: (function guarded
// then: (if (load (pointer int) p)
// count 2: (dereference int (load (pointer int) p))
// program:
// passes: hirOpt=pre hirOpt=pre/cpf/pre/dce
#include <stdio.h>
int partial(int a, int b, int c) {
    int x = 0;
    if (c)
        x = a * b;
    return x + a * b;
}
int invariant(int a, int b, int n) {
    int sum = 0;
    do sum += a ^ b; while (n--);
    return sum + (a ^ b);
}
int guarded(int *p, int c) {
    int x = 0;
    if (p) x = *p;
    if (c) x += *p;
    return x;
}
int irreducible(int a, int b, int n) {
    int x = 0;
    if (n & 1) goto second;
first: x += a - b;
    if (x & 4) a++;
second: x += a - b;
    if (n-- > 0) goto first;
    switch (x & 3) { case 0: x += a - b; case 1: b++; break; default: x--; }
    return x + (a - b);
}

int main(void) {
    for (int n = 0; n < 6; n++)
        printf("%d %d %d %d\n", partial(3, n, n & 1), invariant(n, 9, n), guarded(n ? &n : 0, n > 2), irreducible(7, n, n));
}
