// A small choice becomes a selection. A load, and a branch that the program predicts, do not.
//
// run: -O2 -coins:ssa=cfg/ifconv --verify-each --emit=lir
// count 1: (IF I32
// count 1: (IF F64
// run: -O2 -coins:ssa=cfg/ifconv --interpret
// status: 0

int larger(int a, int b) { return a > b ? a : b; }
int guarded(int *p) { return p ? *p : 0; }

int expected(int a, int b) {
    if (__builtin_expect(a > b, 0)) b = a;
    return b;
}

double least(double a, double b) { return a < b ? a : b; }
double other(double a, double b) { return a < 1 ? a : b; }
int main(void) { return least(1, 2) != 1 || other(1, 2) != 2 || larger(1, 2) != 2 || guarded(0) || expected(3, 2) != 3; }
