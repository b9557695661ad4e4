// Neighbouring bytes become one load, and reversed ones a swap. Bytes with a gap stay apart.
//
// run: -O2 -coins:ssa=simplify/bytes/sweep --verify-each --emit=lir
// has: (MEM I32
// has: (BSWAP I32 (REG
// has: (FUNCTION "gap"
// then: (MEM I8 ... (MEM I8
// run: -O2 -coins:ssa=simplify/bytes/sweep --interpret
// status: 0

unsigned little(const unsigned char *p) { return p[0] | p[1] << 8 | p[2] << 16 | (unsigned)p[3] << 24; }
unsigned swap(unsigned x) { return x >> 24 | (x >> 8 & 0xff00) | (x & 0xff00) << 8 | x << 24; }
unsigned gap(const unsigned char *p) { return p[0] | p[2] << 8; }

int main(void) {
    const unsigned char *p = (const unsigned char *)"\1\2\3\4";
    return swap(little(p)) != 0x01020304 || gap(p) != 0x301;
}
