// A dominated expression and load go. A load after a store that may alias, and a sibling branch, keep theirs.
//
// run: -O2 -coins:ssa=cse/sweep --verify-each --emit=lir
// count 1: (INTCONST I32 11)
// count 2: (MUL I32 (REG I32 "x...(INTCONST I32 13)
// count 1: (MEM I32 (STATIC I64 "safe")
// count 2: (MEM I32 (STATIC I64 "exposed")
// run: -O2 -coins:ssa=cse/sweep --interpret
// status: 0

int safe = 1, exposed = 2, sink;

int f(int x, int c) {
    int a = x * 11;
    if (c) return a + x * 11 + x * 13;
    return x * 13;
}

int g(int *p) {
    int a = safe;
    sink = 0;
    int b = safe;
    int c = exposed;
    *p = 5;
    return a + b + c * exposed;
}

int main(void) { return f(1, 1) != 35 || f(1, 0) != 13 || g(&exposed) != 12; }
