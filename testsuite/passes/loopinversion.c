// The test of a `while` is copied in front. A `do` loop is left alone.
//
// run: -O2 -coins:ssa=loopinversion --verify-each --emit=lir
// count 2: (INTCONST I32 111)
// count 1: (INTCONST I32 222)
// run: -O2 -coins:ssa=loopinversion --interpret
// status: 0
// run: -O0 -coins:loopinversion --verify-each --emit=lir
// count 2: (INTCONST I32 111)
// count 1: (INTCONST I32 222)
// run: -O0 -coins:loopinversion --interpret
// status: 0

int top(int x) {
    while (x < 111) x *= 2;
    return x;
}

int bottom(int x) {
    do x *= 2;
    while (x < 222);
    return x;
}

int main(void) { return top(1) != 128 || top(200) != 200 || bottom(300) != 600; }
