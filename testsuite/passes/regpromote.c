// A total lives in a register until the loop ends, unless the loop may read it through a pointer.
//
// run: -O2 -coins:ssa=loopinversion/regpromote --verify-each --emit=lir
// has: (FUNCTION "promoted"
// then: (SET I64 (MEM I64 (STATIC I64 "total") ... (REG I64
// count 1: (SET I64 (MEM I64 (STATIC I64 "total") ... (ADD I64
// run: -O2 -coins:ssa=loopinversion/regpromote --interpret
// status: 0
// run: -O2 -coins:ssa=cpyp,regpromote --verify-each --emit=lir
// has: (FUNCTION "promoted"
// then: (SET I64 (MEM I64 (STATIC I64 "total") ... (REG I64
// count 1: (SET I64 (MEM I64 (STATIC I64 "total") ... (ADD I64
// run: -O2 -coins:ssa=cpyp,regpromote --interpret
// status: 0

long total;

void promoted(const int *a, int n) {
    for (int i = 0; i < n; i++)
        if (a[i]) total += a[i];
}

void aliased(const long *a, int n) {
    for (int i = 0; i < n; i++) total += *a;
}

int main(void) {
    promoted((int[]){1, 0, 2}, 3);
    aliased(&total, 2);
    return total != 12;
}
