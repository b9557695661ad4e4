// At every level `always_inline` is obeyed, variadic arguments are forwarded, and constant queries remove code.
//
// run: -O0 --verify-each --emit=lir
// lacks: (FUNCTION "forward"
// lacks: (CALL (STATIC I64 "missing")
// has: (CALL (STATIC I64 "last")
// run: -O0 --interpret
// status: 0
// run: -O2 -coins:ssa=cpyp --verify-each --emit=lir
// lacks: (FUNCTION "forward"
// lacks: (CALL (STATIC I64 "missing")
// has: (CALL (STATIC I64 "last")
// run: -O2 -coins:ssa=cpyp --interpret
// status: 0

#include <stdarg.h>

int missing(void);

int last(int count, ...) {
    va_list list;
    int value = 0;
    va_start(list, count);
    while (count--) value = va_arg(list, int);
    va_end(list);
    return value;
}

static inline __attribute__((always_inline)) int forward(int base, ...) {
    if (__builtin_va_arg_pack_len() > 3) return missing();
    return base + last(__builtin_va_arg_pack_len(), __builtin_va_arg_pack());
}

int main(int count, char **words) { return __builtin_constant_p(count) ? missing() : forward(1, 5, 6) != 7; }
