// run: --emit=hir -coins:hirOpt=cse
// count 1: (multiply int (load int a) (load int b))
// count 2: (xor int
// count 2: (member int (dereference (struct cell) (load (pointer (struct cell)) p)) value)
// count 2: (or int
// program:
// passes: hirOpt=cse
#include <stdio.h>
struct cell { int value; };
int shared(int a, int b) {
    int first = a * b + 1;
    return first + a * b * (a * b);
}
int changed(int a, int b) {
    int first = a ^ b;
    a++;
    return first + (a ^ b);
}
int stored(struct cell *p, int *q) {
    int first = p->value;
    *q = p->value + 1;
    return first + p->value;
}
int across_blocks(int a, int b) {
    if (a | b)
        return a | b;
    return 0;
}

int main(void) {
    struct cell cell = {4};
    printf("%d %d %d %d\n", shared(2, 3), changed(5, 9), stored(&cell, &cell.value), across_blocks(1, 2));
}
