// run: --emit=hir -coins:hirOpt=loopexp
// count 5: (assign-add long sum
// count 1: (assign-xor
// count 1: (assign-or
// run: --emit=hir -coins:hirOpt=loopexp.2
// count 3: (assign-add long sum
// program:
// passes: hirOpt=loopexp hirOpt=loopexp.3/loopexp
#include <limits.h>
#include <stdio.h>
long up(int from, int to) {
    long sum = 0;
    for (int i = from; i < to; i++)
        sum += i;
    return sum;
}
long down(unsigned from, unsigned to) {
    long product = 1;
    for (; from >= to; from -= 3) { int next = from % 7; product = product * 3 + next; }
    return product + from;
}
int moving_bound(int n) {
    int bits = 0;
    for (int i = 0; i < n; i++) { bits ^= i; n -= i & 1; }
    for (int i = 0; i < n; i++) { if (i == 5) break; bits |= i; }
    return bits;
}

int main(void) {
    for (int n = 0; n < 14; n++) printf("%ld %ld %ld %d\n", up(2, n), up(INT_MAX - n, INT_MAX), down(n + 3, 4), moving_bound(n));
}
