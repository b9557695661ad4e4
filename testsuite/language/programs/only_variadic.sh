# C23 allows `...` alone. lir2c writes C11 and refuses it, so this program is built only natively.
cat > first.c <<'END'
#include <stdarg.h>
static int first(...) {
    va_list list;
    va_start(list);
    return va_arg(list, int);
}
int main() { return first(7, 2.5) != 7; }
END
for level in -O0 -O2; do
    coinsc -std=c23 $level first.c
    ./a.out
done
