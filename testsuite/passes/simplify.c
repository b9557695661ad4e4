// Algebra, ranges and dominating tests. Wrapping arithmetic and the sign of a zero are respected.
//
// run: -O2 -coins:ssa=simplify/sweep --verify-each --emit=lir
// lacks: (INTCONST I32 777)
// has: (ROTL I32
// lacks: (DIVS
// has: (INTCONST I32 888)
// has: (ADD F64
// run: -O2 -coins:ssa=simplify/sweep --interpret
// status: 0

int decided(int x, unsigned char c) {
    if (x > 10 && x < 5) return 777;
    if (x + 1 < x || c > 255) return 777;
    return c / 4;
}

unsigned rotate(unsigned x) { return x << 3 | x >> 29; }
int wraps(unsigned x) { return x + 1 < x ? 888 : 0; }
double plus_zero(double x) { return x + 0.0; }

int main(void) { return decided(1, 9) != 2 || rotate(1u << 31) != 4 || !wraps(-1) || __builtin_signbit(plus_zero(-0.0)); }
