// run: --emit=hir -coins:hirOpt=gt
// count 1: (load int scale)
// count 2: (load int counter)
// count 2: (load int device)
// program:
// passes: hirOpt=gt
#include <stdio.h>
int scale = 3, counter, other;
volatile int device;
static void bump(void) { counter++; }

int main(void) {
    int a = scale + 1;
    other = a * scale;
    a += scale + counter;
    bump();
    a += counter;
    a += device;
    a += device;
    printf("%d %d\n", a, other);
}
