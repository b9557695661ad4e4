# The stack protector and _FORTIFY_SOURCE each stop an overflow of a local array.
cat > overflow.c <<'END'
#include <string.h>
__attribute__((noinline)) static int first(const char *text) {
    char copy[8];
    strcpy(copy, text);
    __asm__ volatile("" : : "r"(copy) : "memory");
    return copy[0];
}
int main(int count, char **words) { return first(words[count - 1]) != 'x'; }
END
long=$(printf 'x%.0s' {1..40})
for level in -O0 -O2; do
    coinsc $level -fstack-protector-strong overflow.c
    ./a.out x
    has 'stack smashing detected' sh -c "./a.out $long || true"
done
coinsc -O2 -D_FORTIFY_SOURCE=2 overflow.c
./a.out x
has 'buffer overflow detected' sh -c "./a.out $long || true"
