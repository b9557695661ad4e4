// Constants meet and fold, and invariants meet so that `hli` can hoist them. Floats keep their order.
//
// run: -O2 -coins:ssa=gra/hli --verify-each --emit=lir
// has: (INTCONST I32 30)
// then: (FUNCTION "sum"
// then: (ADD I32 (REG I32 "a...(REG I32 "b
// then: (JUMPC
// has: (ADD F64 (ADD F64 (REG
// run: -O2 -coins:ssa=gra/hli --interpret
// status: 0

int fold(int x, int y) { return x + 10 + y + 20; }

int sum(int a, int b, int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s ^= a + i + b;
    return s;
}

double real(double x) { return x + 1e20 + -1e20; }
int main(void) { return fold(1, 2) != 33 || sum(1, 2, 2) != 7 || real(1) != 0; }
