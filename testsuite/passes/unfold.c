// A small recursive function is inlined in itself, unless it asks not to be.
//
// run: -O2 -coins:ssa=unfold --verify-each --emit=lir
// count 4: (MUL I32...(INTCONST I32 11)
// count 1: (MUL I32...(INTCONST I32 13)
// run: -O2 -coins:ssa=unfold --interpret
// status: 0

int small(int n) { return n ? small(n - 1) * 11 : 1; }
__attribute__((noinline)) int refuses(int n) { return n ? refuses(n - 1) * 13 : 1; }
int main(void) { return small(5) != 161051 || refuses(2) != 169; }
