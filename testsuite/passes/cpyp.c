// With copy folding off, `cpyp` removes the copies and `rpe` the phi of one value. A phi of two stays.
//
// run: -O2 -coins:ssa=cpyp/rpe/dump,ssa-no-copy-folding,ssa-no-redundant-phi-elimination --verify-each --emit=lir
// count 1: (PHI
// run: -O2 -coins:ssa=cpyp/rpe,ssa-no-copy-folding,ssa-no-redundant-phi-elimination --interpret
// status: 0
// run: -O2 -coins:ssa=prun/dump,ssa-no-copy-folding,ssa-no-redundant-phi-elimination --verify-each --emit=lir
// count 2: (PHI
// run: -O2 -coins:ssa=prun,ssa-no-copy-folding,ssa-no-redundant-phi-elimination --interpret
// status: 0

int f(int c, int x) {
    int same, other;
    if (c) same = x, other = 1;
    else same = x, other = 2;
    return same + other;
}

int main(void) { return f(1, 5) + f(0, 5) - 13; }
