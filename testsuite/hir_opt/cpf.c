// run: --emit=hir -coins:hirOpt=cpf
// has: (function agreed
// then: (return (constant int 21))
// then: (function differing
// then: (return (load int x))
// then: (function looping
// then: (return (add int (load int x) (constant int 5)))
// then: (function escaping
// then: (return (load int x))
// then: (function leaving
// then: (return (load int x))
// program:
// passes: hirOpt=cpf hirOpt=cpf/dce/cpf
#include <stdio.h>
int agreed(int n) { int x, y = 2; if (n) x = y + 1; else x = 3; x += 4; return x * 3; }
int differing(int n) { int x = 1; if (n) x = 2; return x; }
int looping(int n) { int x = 0, k = 5; while (n--) x++; return x + k; }
int escaping(int n) { int x = 1, *p = &x; *p = n; return x; }
int leaving(int n) { int x = 1; x = ({ if (n) goto out; 2; }); x = 2; out: return x; }

int main(void) {
    for (int n = 0; n < 3; n++) printf("%d %d %d %d %d\n", agreed(n), differing(n), looping(n), escaping(n), leaving(n));
}
