// run: --emit=hir
// has: (multiply int (constant int 6) (constant int 7))
// run: --emit=hir -coins:hirOpt=cf
// has: (add int (load int n) (constant int 42))
// lacks: 999
// has: (constant int 777)
// has: (divide int (constant int 1) (constant int 0))
// has: (multiply double (constant double 1.5)
// run: --emit=hir -coins:hirOpt=cf/evalFloat
// has: (constant double 4.5)
// program: -w
// passes: hirOpt=cf hirOpt=cf/evalFloat
int folded(int n) { return sizeof n == 4 ? n + 6 * 7 : 999; }
double real(void) { return 1.5 * 3.0; }
int undefined(void) { return 1 / 0; }

int entered(int n) {
    while (2 < 1) n = 999;
    if (n) goto inside;
    if (0) { inside: n = 777; }
    return n;
}

int main(void) { return folded(1) + entered(1) + entered(0) + real() - 824; }
