// A last call, even under a product, becomes a loop. One that is given the frame stays a call.
//
// run: -O2 -coins:ssa=tailrec --verify-each --emit=lir
// count 1: (CALL (STATIC I64 "factorial")
// count 2: (CALL (STATIC I64 "chain")
// run: -O2 -coins:ssa=tailrec --interpret
// status: 0

int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

int chain(int *outer, int n) {
    int own = n;
    if (n == 0) return *outer;
    return chain(&own, n - 1);
}

int main(void) { return factorial(5) != 120 || chain(0, 2) != 1; }
