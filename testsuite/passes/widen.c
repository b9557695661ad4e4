// A signed counter needs no extension in its loop. An unsigned one may wrap, and keeps its type.
//
// run: -O2 -coins:ssa=widen/sweep --verify-each --emit=lir
// lacks: (MEM I32 ... (CONVSX
// has: (MEM I32 ... (CONVZX
// run: -O2 -coins:ssa=widen/sweep --interpret
// status: 0

int exact(const int *a, int first, int n) {
    int s = 0;
    for (int i = first; i < n; i++) s += a[i] + a[i + 1];
    return s;
}

int wrapping(const int *a, unsigned first) {
    int s = 0;
    for (unsigned i = first; i != 2; i++) s += i < 2 ? a[i] : 0;
    return s;
}

int main(void) {
    int a[] = {1, 2, 3};
    return exact(a + 1, -1, 1) != 8 || wrapping(a, -2) != 3;
}
