// Fills and copies become one instruction, in either direction. A copy that may overlap stays a loop.
//
// run: -O2 -coins:ssa=simplify/cfg/loopinversion/cfg/idiom --verify-each --emit=lir
// count 3: (MEMSET
// count 1: (MEMCOPY
// run: -O2 -coins:ssa=simplify/cfg/loopinversion/cfg/idiom --interpret
// status: 0

int from[8], to[8];

void clear(int *a, int first, int last) {
    for (int i = first; i <= last; i++) a[i] = 0;
}

void backward(char *p, char c, int n) {
    while (n-- > 0) p[n] = c;
}

void walk(int *p, int *end) {
    while (p != end) *p++ = -1;
}

void copy(int n) {
    for (int i = 0; i < n; i++) to[i] = from[i + 1];
}

void smear(int *a, int *b, int n) {
    for (int i = 0; i < n; i++) a[i] = b[i];
}

int main(void) {
    walk(from, from + 7);
    clear(from, 2, 3);
    backward((char *)from + 16, 1, 4);
    copy(5);
    smear(to + 5, to + 4, 2);
    return to[0] != -1 || to[1] || to[2] || to[3] != 0x01010101 || to[6] != -1 || to[7] || from[7];
}
