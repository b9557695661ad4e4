// A byte is updated and tested as a byte. One that is also needed as a word is not.
//
// run: -O2 -coins:ssa=narrow/sweep --verify-each --emit=lir
// has: (BOR I8
// has: (TSTEQ I32 (MEM I8
// has: (TSTGTS I32 (REG I32
// run: -O2 -coins:ssa=narrow/sweep --interpret
// status: 0

void set(unsigned char *p) { *p |= 4; }
int is_x(char *p) { return *p == 'x'; }

int clamp(unsigned char *p) {
    int c = *p;
    return c > 9 ? 9 : c;
}

int main(void) {
    unsigned char c = 8;
    set(&c);
    return c != 12 || !is_x("x") || clamp(&c) != 9;
}
