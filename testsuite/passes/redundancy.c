// `cseqp` removes total redundancies, also through phis. `preqp` and `lcm` remove partial ones, but add work to no path.
//
// run: -O2 -coins:ssa=cseqp --verify-each --emit=lir
// has: (ADD I32 ... (MUL I32 ... (INTCONST I32 11)
// count 2: (INTCONST I32 13)
// count 2: (INTCONST I32 17)
// run: -O2 -coins:ssa=cseqp --interpret
// status: 0
// run: -O2 -coins:ssa=preqp --verify-each --emit=lir
// lacks: (ADD I32 ... (MUL I32 ... (INTCONST I32 11)
// count 2: (INTCONST I32 13)
// count 2: (INTCONST I32 17)
// has: (ADD I32 ... (MUL I32 ... (INTCONST I32 19)
// run: -O2 -coins:ssa=preqp --interpret
// status: 0
// run: -O2 -coins:ssa=lcm --verify-each --emit=lir
// lacks: (ADD I32 ... (MUL I32 ... (INTCONST I32 11)
// count 2: (INTCONST I32 13)
// count 3: (INTCONST I32 17)
// has: (ADD I32 ... (MUL I32 ... (INTCONST I32 19)
// run: -O2 -coins:ssa=lcm --interpret
// status: 0

int partial(int a, int c) {
    int x = 0;
    if (c) x = a * 11;
    return x + a * 11;
}

int total(int a, int c) {
    int x;
    if (c) x = a * 13;
    else x = -(a * 13);
    return x + a * 13;
}

int through_phi(int a, int b, int c) {
    int x, y;
    if (c) x = a, y = a * 17;
    else x = b, y = b * 17;
    return y + x * 17;
}

int unsafe(int a, int c, int d) {
    int x = 0;
    if (c) x = a * 19;
    return d ? x + a * 19 : x;
}

int main(void) {
    return partial(1, 0) != 11 || partial(1, 1) != 22 || total(1, 0) || through_phi(1, 2, 0) != 68 || unsafe(1, 0, 1) != 19;
}
