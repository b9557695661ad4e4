// Lengths are evaluated once, and storage is released on every way out of a scope.
#include <stdio.h>
static int calls;
static int next(void) { return ++calls + 2; }

static double trace(int n, int m, double a[n][m]) {
    double sum = sizeof *a;
    for (int i = 0; i < n; i++) sum += a[i][i];
    return sum + (&a[2] - a);
}

static int old_style(n, a) int n; int a[][n++]; { return n + sizeof *a; }

int main(void) {
    typedef int row[next()];
    row a, b[2];
    int n = 3;
    double grid[n][n + 1], (*cursor)[n + 1] = grid;
    n = 100;
    for (int i = 0; i < 3; i++, cursor++)
        for (int j = 0; j < 4; j++) (*cursor)[j] = i * 10 + j;
    printf("%zu %zu %zu %d %g\n", sizeof a, sizeof b, sizeof grid, calls, trace(3, 4, grid));
    size_t size = sizeof(char[next()]), fixed = sizeof(char(*)[4]);
    printf("%zu %zu %d %g\n", size, fixed, calls, ((double(*)[n / 50])grid)[2][1]);
    typeof(grid) twin;
    printf("%zu %d\n", sizeof twin, old_style(2, (void *)0));
    long total = 0;
    for (int i = 0; i < 100000; i++) {
        volatile char page[4096 + i % 2];
        page[4095] = i;
        if (i % 3 == 0) continue;
        switch (i % 5) { case 1: { volatile char more[n * 50]; more[0] = 1; break; } }
        total += page[4095] + ({ volatile int inner[n]; inner[99] = 1; });
    }
again:;
    volatile char large[n * 1000];
    large[0] = 1;
    if (++calls < 5000) goto again;
    printf("%ld\n", total);
}
