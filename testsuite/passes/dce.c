// A branch and a counted loop that decide nothing go. A loop that may run for ever, and a volatile load, stay.
//
// run: -O2 -coins:ssa=dce --verify-each --emit=lir
// lacks: (INTCONST I32 111)
// lacks: (INTCONST I32 222)
// has: (INTCONST I32 333)
// has: (MEM I32 (STATIC I64 "port")
// run: -O2 -coins:ssa=dce --interpret
// status: 0
// run: -O2 -coins:ssa=sweep --verify-each --emit=lir
// has: (INTCONST I32 111)
// lacks: (INTCONST I32 444)
// run: -O2 -coins:ssa=sweep --interpret
// status: 0

volatile int port;

int useless(int x, int n) {
    int unused = 0;
    if (x > 111) unused = x * 444;
    for (int i = 0; i < n; i++) unused += 222;
    unused = port;
    return x;
}

void maybe_endless(unsigned x) {
    while (x != 333) x += 2;
}

int main(void) {
    maybe_endless(1);
    return useless(3, 4) != 3;
}
