// The kernel adds one iteration's product among the loads of the next; a prologue and an epilogue do the rest.
// run: -O2 -S -coins:target=sparc64,schedule
// count 1: fmuld
// count 1: faddd
// run: -O2 -S -coins:target=sparc64,pipelining
// count 4: ldd [
// count 2: faddd
double dot(const double *a, const double *b, long n, double sum) {
    for (long i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}
