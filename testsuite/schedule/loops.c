// Scheduled and pipelined loops give the same results, for every short trip count and with overlapping arrays.
// program:
// passes: coins:schedule-after coins:schedule coins:pipelining
#include <stdio.h>
#define KERNEL __attribute__((noinline)) static
KERNEL double dot(const double *a, const double *b, long n) {
    double sum = 0;
    for (long i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}
KERNEL void cube(unsigned *to, const unsigned *from, int n) {
    for (int i = 0; i < n; i++) to[i] = from[i] * from[i] * from[i] + i;
}
KERNEL unsigned hash(const unsigned *p, unsigned *last) {
    unsigned sum = 1, square;
    do square = *p * *p * 31, sum += square ^ (sum >> 3); while (*p++ % 8);
    *last = square;
    return sum;
}
KERNEL int clipped(const unsigned *p, int n, unsigned limit) {
    int total = 0;
    while (n--) total += p[n] * 3 > limit ? 1 : p[n] * p[n] & 255;
    return total;
}

int main(void) {
    double reals[9] = {1.5, -2, 3.25, 4, 5, 6, 7, 8, 9};
    for (int n = 0; n < 7; n++) {
        unsigned words[10] = {3, 5, 7, 9, 11, 13, 16, 8}, last;
        printf("%g %u", dot(reals, reals + 1, n), hash(words + n, &last));
        printf(" %u %d", last, clipped(words, n, 20));
        cube(words + 1, words, n);
        printf(" %u %u\n", words[n], words[n + 1]);
    }
}
