// Irreducible loops, computed goto and `setjmp` come through COINS's own -O2 list, and through the other passes.
//
// passes: prun/divex/cse/cstp/hli/osr/hli/cstp/cpyp/preqp/cstp/rpe/dce/srd3 sra/gvn/thread/loopinversion/unroll/regpromote/dse/lcm/gra/presr/glia/pdeqp/ifconv/sink/brig

#include <setjmp.h>
#include <stdio.h>

int total;
static jmp_buf point;

int irreducible(int n, int k) {
    int s = 0, i = 0;
    if (n & 1) goto odd;
    while (i < n) {
        s += k * 3 + i;
    odd:
        total += k * 3;
        i++;
    }
    return s;
}

int computed(const char *program) {
    static void *const steps[] = {&&end, &&increment, &&twice};
    int value = 0;
    goto *steps[(int)*program++];
increment:
    value++;
    goto *steps[(int)*program++];
twice:
    value *= 2;
    goto *steps[(int)*program++];
end:
    return value;
}

static void leave(void) { longjmp(point, 1); }

int returns_twice(int k) {
    volatile int rounds = 0;
    int fixed = k * 5;
    total = 1;
    setjmp(point);
    total += fixed;
    if (++rounds < 3) leave();
    return total + rounds;
}

int main(void) {
    printf("%d %d\n", irreducible(7, 2), irreducible(6, 3));
    printf("%d %d\n", total, computed("\1\2\1\2"));
    printf("%d\n", returns_twice(2));
}
