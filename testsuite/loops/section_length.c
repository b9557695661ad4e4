// The length of a reduced array is computed before the directive, since gcc cannot take every expression there.
// run: -O2 --emit=openmp --param parallel-threshold=0
// has: length = ...
// then: reduction(+: ...[0L:length])
void add_diagonals(long *restrict sums, const long *restrict values, int n, int w) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n - 1; j++) {
            sums[j * w + j] += values[i];
            sums[i * w + j] += values[j];
        }
}
