// Small and once-called functions are inlined and dropped. `noinline` and weak ones are not.
//
// run: -O2 -coins:ssa=inline --verify-each --emit=lir
// lacks: (FUNCTION "small"
// lacks: (FUNCTION "once"
// has: (CALL (STATIC I64 "refuses")
// has: (CALL (STATIC I64 "replaceable")
// run: -O2 -coins:ssa=inline --interpret
// status: 0

struct pair { long a, b; };

static struct pair small(struct pair p) { return (struct pair){p.b, p.a}; }
static __attribute__((noinline)) int refuses(int x) { return x + 1; }
__attribute__((weak)) int replaceable(void) { return 1; }

static int once(int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s += i * i % 7 + (i & 3) * (s >> 2) + s / 5 - (s ^ i) % 3 + i / 9 * (s | 1) % 11;
    return s;
}

int main(void) {
    struct pair p = {1, 2};
    p = small(small(small(p)));
    return p.a != 2 || refuses(1) != 2 || replaceable() != 1 || once(1);
}
