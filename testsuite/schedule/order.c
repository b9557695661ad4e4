// The second load fills the wait for the first product, and volatile accesses keep their order.
// run: -O2 -S -coins:target=sparc64
// has: products:
// then: fmuld
// then: ldd
// then: fmuld
// run: -O2 -S -coins:target=sparc64,schedule
// has: products:
// then: ldd
// then: ldd
// then: fmuld
// then: fmuld
// then: ordered:
// then: ld [%o0+0]
// then: ld [%o1+0]
// run: -O2 -S -coins:target=sparc64,schedule-after --print-after=select --print-after=allocate --print-after=schedule
// has: ; after select
// then: (fmuld (REG "v
// then: ; after allocate
// then: (fmuld (REG "%
// then: ; after schedule
double products(double *p) {
    double first = p[0] * p[0];
    return first + p[1] * p[1];
}

int ordered(volatile int *first, volatile int *second) {
    int a = *first, b = *second;
    return a + b * b;
}
