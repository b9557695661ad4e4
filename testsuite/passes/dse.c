// An overwritten store and one to a dying frame go. One that may be read, and a volatile one, stay.
//
// run: -O2 -coins:ssa=dse --verify-each --emit=lir
// lacks: (INTCONST I32 111)
// lacks: (INTCONST I32 222)
// has: (INTCONST I32 333)
// has: (INTCONST I32 444)
// run: -O2 -coins:ssa=dse --interpret
// status: 0

int g;
volatile int port;
int peek(int *p) { return *p; }

int f(int *p) {
    int local = 1, seen = peek(&local);
    g = 111;
    g = 333;
    seen += *p;
    g = 0;
    port = 444;
    port = 0;
    local = 222;
    return seen;
}

int main(void) { return f(&g) - 334; }
