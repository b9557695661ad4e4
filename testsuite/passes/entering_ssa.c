// `local` never lives across blocks, and `dead` is not live after the join; only `kept` needs its phi.
//
// run: -O2 -coins:ssa=mini/dump --verify-each --emit=lir
// count 3: (PHI
// run: -O2 -coins:ssa=mini --interpret
// status: 0
// run: -O2 -coins:ssa=semi/dump --verify-each --emit=lir
// count 2: (PHI
// run: -O2 -coins:ssa=semi --interpret
// status: 0
// run: -O2 -coins:ssa=prun/dump --verify-each --emit=lir
// count 1: (PHI
// run: -O2 -coins:ssa=prun --interpret
// status: 0

int f(int c, int x) {
    int local, kept, dead = x + 1;
    if (c) {
        kept = dead * 3;
        local = kept + 1;
        dead = local * 2;
    } else {
        local = x - 1;
        kept = local * 5;
    }
    return kept;
}

int main(void) { return f(1, 2) * f(0, 2) - 45; }
