// `ebe` and `cbb` remove the blocks that only jump, and `esplt` puts one on the critical edge.
//
// run: -O2 -coins:ssa=cfg --verify-each --emit=lir
// count 2: (DEFLABEL
// run: -O2 -coins:ssa=cfg --interpret
// status: 0
// run: -O2 -coins:ssa=ebe/cbb --verify-each --emit=lir
// count 2: (DEFLABEL
// run: -O2 -coins:ssa=ebe/cbb --interpret
// status: 0
// run: -O2 -coins:ssa=cfg/esplt --verify-each --emit=lir
// count 3: (DEFLABEL
// run: -O2 -coins:ssa=cfg/esplt --interpret
// status: 0
// run: -O2 -coins:ssa=cfg/divex/ssag --verify-each --emit=lir
// count 2: (DEFLABEL
// run: -O2 -coins:ssa=cfg/divex/ssag --interpret
// status: 0

int g;

int main(void) {
    goto first;
second:
    if (g) g = 0;
    return g;
first:
    g = 1;
    goto second;
}
