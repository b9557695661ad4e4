// Indexing becomes a pointer that steps, and the test moves to it. A square is no induction variable.
//
// run: -O2 -coins:ssa=osr/dce --verify-each --emit=lir
// count 1: (MUL I32
// lacks: (MEM I32 ... (MUL
// has: (JUMPC (TSTNE I32 (REG I64
// run: -O2 -coins:ssa=osr/dce --interpret
// status: 0
// run: -O2 -coins:ssa=osr/dce,ssa-no-lftr --verify-each --emit=lir
// lacks: (JUMPC (TSTNE I32 (REG I64
// run: -O2 -coins:ssa=osr/dce,ssa-no-lftr --interpret
// status: 0

struct triple { int a, b, c; };

int sum(const struct triple *t, int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s += t[i].b;
    return s;
}

int squares(int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s += i * i;
    return s;
}

int main(void) {
    struct triple t[] = {{1, 2, 3}, {4, 5, 6}};
    return sum(t, 2) != 7 || sum(t, -1) || squares(4) != 14;
}
