// A constant passes a branch that cannot be taken, and a constant table; a division by zero stays.
//
// run: -O2 -coins:ssa=cstp --verify-each --emit=lir
// has: (EPILOGUE (0 0) (INTCONST I32 42))
// has: (DIVS I32
// run: -O2 -coins:ssa=cstp --interpret
// status: 0

static const int table[] = {5, 6, 7};

int folded(void) {
    int x = 6;
    if (x > 10) x = 0;
    return x * table[2];
}

int faulty(void) {
    int zero = 0;
    return 1 / zero;
}

int main(void) { return folded() != 42; }
