// A flag that each path sets needs no test. One that a path leaves open keeps it.
//
// run: -O2 -coins:ssa=thread/sweep/cfg --verify-each --emit=lir
// lacks: (JUMPC...flag
// has: (JUMPC ... (INTCONST I32 77)
// run: -O2 -coins:ssa=thread/sweep/cfg --interpret
// status: 0

int g;

int decided(int x) {
    int flag = 0;
    if (x > 3) g++, flag = 1;
    if (flag) return 10;
    return 20;
}

int open(int x, int y) {
    if (x > 3) y = g;
    if (y == 77) return 10;
    return 20;
}

int main(void) { return decided(4) != 10 || decided(3) != 20 || open(0, 77) != 10 || open(4, 77) != 20; }
