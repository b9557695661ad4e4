// HIR keeps loops, subscripts, members and names, and spells out every conversion.
// run: --emit=hir
// has: (function total (function double (pointer (struct cell)) int) &exported
// then: (for &line 17 &unroll 4
// then: (declare i int (constant int 0))
// then: (condition (less int (load int i) (load int n)))
// then: (step (post-add int i (constant int 1)))
// then: (assign-add double sum (convert double (load float (member float (index (struct cell) ... weight))))
// has: (field flag unsigned-int &offset 4 &unit 4 &shift 0 &width 3)
// lacks: printf
#include <stdio.h>
struct cell { float weight; unsigned flag : 3; };

double total(struct cell *cells, int n) {
    double sum = 0;
#pragma GCC unroll 4
    for (int i = 0; i < n; i++) sum += cells[i].weight;
    return sum;
}
