// Statement expressions, computed goto, case ranges, cleanups and jumps into blocks.
#include <stdio.h>
static void release(int *p) { printf("release %d\n", *p); }

static int interpret(const char *code) {
    static const int offsets[] = {&&add - &&add, &&twice - &&add, &&stop - &&add};
    static void *const direct[] = {&&add, &&twice, &&stop};
    int value = 0;
    goto *direct[*code++ - '0'];
add: value += 3; goto *(&&add + offsets[*code++ - '0']);
twice: value *= 2; goto *direct[*code++ - '0'];
stop: return value;
}

static int classify(unsigned long long n) {
    switch (n) {
    case 0 ... 9: return 1;
    case 100 ... 1000000000000: return 2;
    case -1: return 3;
    default: if (0) { case 10: return 4; }
    }
    return 5;
}

static int duff(int count) {
    int steps = 0, rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { steps++;
    case 2: steps++;
    case 1: steps++; } while (--rounds > 0);
    }
    return steps;
}

static int unwinding(int n) {
    __attribute__((cleanup(release))) int outer = 1;
    while (n < 4) {
        __attribute__((cleanup(release))) int inner = n++;
        n += ({ __attribute__((cleanup(release))) int held = 50; if (n == 2) continue; if (n == 4) return outer + inner; 0; });
    }
    return 0;
}

static int old_style(c, f) char c; float f; { return c + f; }

int main(void) {
    printf("%d %d %d\n", interpret("01012"), duff(7), old_style(321, 2.5));
    printf("%d%d%d%d%d\n", classify(9), classify(1ull << 35), classify(-1), classify(10), classify(11));
    printf("%d\n", unwinding(0));
    int n = 0, first = ({ __label__ out; goto out; n++; out: n + 1; }), second = ({ __label__ out; out: ++n; }) ?: 9;
    int a = 1, b = a + ({ a = 5; 0; }) * 0 > 0;
    if (n) goto inside;
    while (0) { inside: n += 10; }
    printf("%d %d %d %d\n", first, second, n, b);
}
