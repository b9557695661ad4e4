// The example of Appel's book: `j` is always one, and one counter at most is left.
//
// run: -O2 -coins:ssa=prun/cstp/dce/srd3 --verify-each --emit=lir
// has: (CALL ... "printf")...(INTCONST I32 1)
// lacks: (INTCONST I32 20)
// lacks: (INTCONST I32 2)
// run: -O2 -coins:ssa=prun/cstp/dce/srd3 --interpret
// status: 0
// run: -O2 -coins:ssa=prun/cstp/srd3 --verify-each --emit=lir
// count 1: (ADD I32
// has: (CALL ... "printf")...(INTCONST I32 1)
// run: -O2 -coins:ssa=prun/cstp/srd3 --interpret
// status: 0

int printf(const char *, ...);

int main(void) {
    int i = 1, j = 1, k = 0;
    while (k < 100) {
        if (j < 20) {
            j = i;
            k = k + 1;
        } else {
            j = k;
            k = k + 2;
        }
    }
    printf("%d\n", j);
    return 0;
}
