// An invariant product and load move out. A division that might not have run, and a load that may change, stay.
//
// run: -O2 -coins:ssa=loopinversion/hli --verify-each --emit=lir
// has: (FUNCTION "moves"
// then: (MUL I32 ... (INTCONST I32 11)
// then: (DEFLABEL
// then: (JUMPC
// then: (FUNCTION "stays"
// then: (JUMPC
// then: (JUMPC
// then: (DIVS
// run: -O2 -coins:ssa=loopinversion/hli --interpret
// status: 0

int moves(const int *k, int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s += *k * 11;
    return s;
}

int stays(int *a, int *k, int d, int n) {
    int s = 0;
    for (int i = 0; i < n; i++) {
        if (d) s += 100 / d;
        a[i] = *k + 1;
    }
    return s;
}

int main(void) {
    int a[] = {2, 0};
    return moves(a, 2) != 44 || moves(0, 0) || stays(a, a, 0, 2) || a[1] != 4;
}
