// The product of a column walk becomes a step. The scaling of a row walk is left to the addressing mode.
//
// run: -O2 -coins:ssa=simplify/widen/cpyp/sweep/stride/sweep --verify-each --emit=lir
// lacks: (MEM I32 ... (MUL
// has: (MEM I32 ... (LSHU
// run: -O2 -coins:ssa=simplify/widen/cpyp/sweep/stride/sweep --interpret
// status: 0

int grid[3][100] = {{1, 2}, {3}, {5}};

int column(int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s += grid[i][0];
    return s;
}

int row(int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s += grid[0][i];
    return s;
}

int main(void) { return column(3) != 9 || row(2) != 3; }
