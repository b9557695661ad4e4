// run: --emit=hir -coins:hirOpt=dce
// lacks: 111
// lacks: 222
// has: (call int ... (constant int 333))
// has: (constant int 444)
// has: (constant int 555)
// has: (while
// program:
// passes: hirOpt=dce
#include <stdio.h>
int global;
static int show(int n) { return printf("%d\n", n); }

int work(int n) {
    int overwritten = 111, circular = 0, unread, row[n + 1];
    volatile int seen;
    overwritten = n;
    while (n-- > 0) circular = circular * 222 + n;
    unread = show(333);
    seen = 444;
    global = 555;
    return overwritten + sizeof row;
}

int main(void) { show(work(3) + global); }
