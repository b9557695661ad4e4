// Two tests become one where their values are neighbours, or bits of one word.
//
// run: -O2 -coins:ssa=simplify/cfg/chain/sweep --verify-each --emit=lir
// has: (INTCONST I32 25)
// has: (BAND I32 ... (INTCONST I32 5)
// has: (INTCONST I32 111)
// has: (INTCONST I32 222)
// run: -O2 -coins:ssa=simplify/cfg/chain/sweep --interpret
// status: 0

int g;
void lower(int c) { if (c >= 'a' && c <= 'z') g++; }
void bits(int x) { if (x & 1 || x & 4) g++; }
void apart(int x) { if (x == 111 || x == 222) g++; }

int main(void) {
    for (int i = -300; i < 300; i++) lower(i), bits(i & 7), apart(i);
    return g != 26 + 450 + 2;
}
