// A switch that only chooses constants becomes a table, holes included. One with an effect stays.
//
// run: -O2 -coins:ssa=cfg/table --verify-each --emit=lir
// count 1: (JUMPN
// has: (STATIC I64 "table
// run: -O2 -coins:ssa=cfg/table --interpret
// status: 0

int g;

int chooses(int x) {
    switch (x) {
    case -1: return 300;
    case 0:
    case 1: return -7;
    case 3: return 9;
    default: return 4;
    }
}

int acts(int x) {
    switch (x) {
    case 0: return 5;
    case 1: return g++;
    case 2: return 7;
    }
    return 0;
}

int main(void) {
    int sum = acts(1);
    for (int x = -3; x < 6; x++) sum = sum * 3 + chooses(x);
    return sum != 251629 || g != 1;
}
