// What the last iteration stored, or an earlier one loaded, is not loaded again, unless a store may have changed it.
//
// run: -O2 -coins:ssa=loopinversion/presr/sweep --verify-each --emit=lir
// has: (FUNCTION "prefix"
// then: (SET I32 (REG ... (MEM I32
// lacks: (ADD I32 (MEM I32 ... (INTCONST I32 111)
// lacks: (MUL I32 (MEM I32 ... (INTCONST I32 222)
// has: (MUL I32 (MEM I32 ... (INTCONST I32 333)
// run: -O2 -coins:ssa=loopinversion/presr/sweep --interpret
// status: 0

void prefix(int *a, int n) {
    for (int i = 1; i < n; i++) a[i] = a[i - 1] + 111;
}

int window(const int *a, int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s += a[i] * 222 - a[i + 2];
    return s;
}

void overlapping(int *a, int *b, int n) {
    for (int i = 0; i < n; i++) b[i] = a[i] * 333 + a[i + 1];
}

int main(void) {
    int a[5] = {1};
    prefix(a, 5);
    if (window(a, 3) != 336 * 222 - 1002) return 1;
    overlapping(a, a + 1, 2);
    return a[2] != 445 * 333 + 223;
}
