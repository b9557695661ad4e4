// Three iterations are peeled, and then fold. A thousand are not.
//
// run: -O2 -coins:ssa=unroll/simplify/sweep/cfg --verify-each --emit=lir
// has: (EPILOGUE (0 0) (INTCONST I32 14))
// has: (INTCONST I32 1000)
// run: -O2 -coins:ssa=unroll/simplify/sweep/cfg --interpret
// status: 0

int few(void) {
    int s = 0;
    for (int i = 1; i <= 3; i++) s += i * i;
    return s;
}

int many(void) {
    int s = 0;
    for (int i = 0; i < 1000; i++) s += i;
    return s;
}

int main(void) { return few() != 14 || many() != 499500; }
