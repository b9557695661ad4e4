// The length of a reduced array is computed before the directive, since gcc cannot take every expression there.
// run: -O3 --emit=openmp
// has: length = ...
// then: reduction(+: ...[0L:length])
void sum_rows(long *restrict sums, const long *restrict rows, int height, int left, int right) {
    for (int i = 0; i < height; i++)
        for (int j = left; j < right; j++) sums[j - left] += rows[(long)i * right + j];
}
