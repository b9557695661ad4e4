// Every way out of SSA form survives swaps, lost copies and undefined operands, with coalescing and without.
//
// run: -O2 -coins:ssa=srd1 --verify-each --emit=lir
// lacks: (PHI
// run: -O2 -coins:ssa=srd1 --interpret
// status: 0
// run: -O2 -coins:ssa=srd2 --verify-each --emit=lir
// lacks: (PHI
// run: -O2 -coins:ssa=srd2 --interpret
// status: 0
// run: -O2 -coins:ssa=srd3 --verify-each --emit=lir
// lacks: (PHI
// run: -O2 -coins:ssa=srd3 --interpret
// status: 0
// run: -O2 -coins:ssa=brig --verify-each --emit=lir
// lacks: (PHI
// run: -O2 -coins:ssa=brig --interpret
// status: 0
// run: -O2 -coins:ssa=srd1,ssa-no-sreedhar-coalescing --verify-each --emit=lir
// lacks: (PHI
// run: -O2 -coins:ssa=srd1,ssa-no-sreedhar-coalescing --interpret
// status: 0
// run: -O2 -coins:ssa=srd2,ssa-no-sreedhar-coalescing --verify-each --emit=lir
// lacks: (PHI
// run: -O2 -coins:ssa=srd2,ssa-no-sreedhar-coalescing --interpret
// status: 0

int swap(int a, int b, int n) {
    do {
        int t = a;
        a = b;
        b = t;
    } while (--n);
    return a * 10 + b;
}

int lost_copy(int n) {
    int x = 1, previous;
    do {
        previous = x;
        x++;
    } while (x < n);
    return previous;
}

int sometimes(int c) {
    int x;
    if (c) x = 7;
    return c ? x : 0;
}

int main(void) { return swap(1, 2, 3) != 21 || swap(1, 2, 4) != 12 || lost_copy(5) != 4 || sometimes(1) != 7 || sometimes(0); }
