// A load that every path has, or all but one, becomes a phi. One after a call stays.
//
// run: -O2 -coins:ssa=gvn/sweep --verify-each --emit=lir
// has: "joined"
// then: (EPILOGUE (0 0) (REG
// then: (FUNCTION "partial"
// then: (EPILOGUE (0 0) (REG
// then: (FUNCTION "called"
// then: (EPILOGUE (0 0) (MEM
// run: -O2 -coins:ssa=gvn/sweep --interpret
// status: 0

int g;
void change(void) { g = 9; }

int joined(int c) {
    if (c) g = 1;
    else g = 2;
    return g;
}

int partial(int *p, int c) {
    if (c) *p = 3;
    return *p;
}

int called(void) {
    g = 4;
    change();
    return g;
}

int main(void) { return joined(0) != 2 || partial(&g, 0) != 2 || partial(&g, 1) != 3 || called() != 9; }
