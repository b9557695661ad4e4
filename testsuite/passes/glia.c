// The second load from `a` moves past the one from `b`, but not past a store that may change it.
//
// run: -O2 -coins:ssa=glia/dump --verify-each --emit=lir
// has: (FUNCTION "moves"
// then: (SET I32 (REG I32 "x...(MEM
// then: (SET I32 (REG I32 "z...(MEM
// then: (SET I32 (REG I32 "y...(MEM
// then: (FUNCTION "stays"
// then: (SET I32 (REG I32 "y...(MEM
// then: (SET I32 (REG I32 "z...(MEM
// run: -O2 -coins:ssa=glia --interpret
// status: 0

int moves(int *a, int *b) {
    int x = a[0], y = b[0], z = a[1];
    return x * x + y * y + z * z;
}

int stays(int *a, int *b) {
    int x = a[0], y = b[0];
    b[0] = 5;
    int z = a[1];
    return x * x + y * y + z * z;
}

int main(void) {
    int a[] = {1, 2};
    return moves(a, a + 1) != 9 || stays(a, a + 1) != 30;
}
