# needs: gdb
# gdb steps and prints at -O0, gives true backtraces at -O2, and -g never changes the code.
cat > program.c <<'END'
#include <stdlib.h>
typedef struct node { struct node *next; union { int whole; float real; }; unsigned flags : 3; const char *name; } node;
enum colour { RED, GREEN = 5 };
int table[3] = {4, 5, 6};
static _Thread_local long counter = 9;
static inline void check(int n) {
    if (n == 12)
        abort();
}
__attribute__((noinline)) int sum(node *list, enum colour colour, int count) {
    static short calls = 7;
    int total = 0, squares[count];
    for (int i = 0; i < count; i++) {
        double total = 1.5;
        squares[i] = table[i] * total;
    }
    total = squares[0] + list->whole + colour;
    check(total);
    return total + calls++ + counter++;
}
int main(int argc, char **argv) {
    node first = {0, {argc}, 5, "first"};
    return sum(&first, GREEN, 3) > 0;
}
END
debug() { local commands=(); for command; do commands+=(-ex "$command"); done; gdb -q -batch "${commands[@]}" ./program 2>&1; }

coinsc -g program.c -o program
debug 'break sum' run 'print *list' 'print colour' 'print calls' 'print table' 'print counter' 'break 15' continue \
    'print total' 'print i' 'delete' 'break 17' continue 'print squares[2]' next 'print total' step backtrace \
    'whatis sum' 'ptype node' > session.txt
for expected in 'Breakpoint 1, sum (list=' 'flags = 5, name = ' '{whole = 1, real' '$2 = GREEN' '$3 = 7' '$4 = {4, 5, 6}' \
    '$5 = 9' '$6 = 1.5' '$7 = 0' '$8 = 9' '$9 = 12' 'check (n=12) at program.c:7' 'in main (argc=1, argv=' \
    'int (node *, enum colour, int)' 'unsigned int flags : 3;'; do
    grep -qF -- "$expected" session.txt || { cat session.txt; echo "lacks: $expected"; exit 1; }
done

coinsc -g -O2 program.c -o program
debug run backtrace | sed -nE 's/^#.* (check|sum|main) \(.*program.c:([0-9]+)$/\1:\2/p' | paste -sd' ' > frames.txt
test "$(cat frames.txt)" = 'check:8 sum:18 main:23'

for level in 0 2; do
    coinsc -O$level -c program.c -o plain.o
    coinsc -O$level -g -c program.c -o described.o
    cmp <(objdump -dr plain.o | tail -n +3) <(objdump -dr described.o | tail -n +3)
done
