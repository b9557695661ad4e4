// run: --emit=hir -coins:hirOpt=loopif
// has: (function invariant
// then: (if (greater int (load int mode)
// then: (for
// then: (assign-add
// then: (for
// then: (assign-subtract
// then: (function varying
// then: (for
// then: (if (load int mode)
// then: (for
// then: (if (divide
// program:
// passes: hirOpt=loopif hirOpt=loopif/loopexp
#include <stdio.h>
int invariant(int n, int mode) {
    int x = 0;
    for (int i = 0; i < n; i++)
        if (mode > 1) x += i; else x -= i;
    return x;
}
int varying(int n, int mode) {
    int x = 0;
    for (int i = 0; i < n; i++)
        if (mode) x += i, mode--;
    for (int i = 0; i < n; i++)
        if (9 / n) x++;
    return x;
}

int main(void) {
    for (int n = 0; n < 4; n++) printf("%d %d\n", invariant(n + 3, n), varying(n, 2));
}
