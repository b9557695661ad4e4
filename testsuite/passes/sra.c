// Copied records and punned unions become registers. An array with a variable index stays in the frame.
//
// run: -O2 -coins:ssa=sra --verify-each --emit=lir
// count 1: FRAME A
// has: (CONVBIT
// run: -O2 -coins:ssa=sra --interpret
// status: 0

struct point { int x, y; double weight; };

int copied(int x) {
    struct point a = {x}, b = a;
    b.y += 2;
    return b.x + b.y;
}

int punned(float f) {
    union { float f; unsigned bits; unsigned char bytes[4]; } u = {f};
    u.bytes[1] = u.bytes[2] = 0;
    return u.bits != 0;
}

int indexed(int i) {
    int a[2] = {i, 7};
    return a[i];
}

int main(void) { return copied(1) != 3 || !punned(2) || indexed(1) != 7; }
