// A product that one side needs moves there. One that both need, and a load before a store, stay.
//
// run: -O2 -coins:ssa=pdeqp --verify-each --emit=lir
// has: (FUNCTION "one"
// then: (JUMPC
// then: (INTCONST I32 11)
// then: (FUNCTION "both"
// then: (INTCONST I32 13)
// then: (JUMPC
// then: (FUNCTION "load"
// then: (SET I32 (REG I32 "v...(MEM I32
// then: (JUMPC
// run: -O2 -coins:ssa=pdeqp --interpret
// status: 0
// run: -O2 -coins:ssa=sink --verify-each --emit=lir
// has: (FUNCTION "one"
// then: (JUMPC
// then: (INTCONST I32 11)
// then: (FUNCTION "both"
// then: (INTCONST I32 13)
// then: (JUMPC
// then: (FUNCTION "load"
// then: (SET I32 (REG I32 "v...(MEM I32
// then: (JUMPC
// run: -O2 -coins:ssa=sink --interpret
// status: 0

int one(int a, int c) {
    int x = a * 11;
    if (c) return x;
    return 0;
}

int both(int a, int c) {
    int x = a * 13;
    if (c) return x;
    return -x;
}

int load(int *p, int c) {
    int v = *p;
    *p = 0;
    if (c) return v;
    return 0;
}

int main(void) {
    int v = 4;
    return one(1, 1) != 11 || one(1, 0) || both(1, 0) != -13 || load(&v, 1) != 4;
}
