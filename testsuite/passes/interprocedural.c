// The levels learn from other functions: agreed arguments, untouched types, and objects that nothing writes.
//
// run: -O2 --verify-each --emit=lir
// has: (FUNCTION "scale"
// then: (MUL I32...(INTCONST I32 11)
// lacks: (MEM I32 (STATIC I64 "setting")
// count 1: (MEM F64 (STATIC I64 "weight")
// run: -O2 --interpret
// status: 0

static int setting = 4;
double weight = 2;
int calls;

static __attribute__((noinline)) int scale(int x, int factor) {
    calls++;
    return x * factor;
}

int main(void) {
    double before = weight;
    int sum = scale(1, 11) + scale(setting, 11);
    return sum * before * weight != 220;
}
