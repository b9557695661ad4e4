// Addressing modes, folded loads, tests and idioms come from the descriptions' rules.
// run: -O2 -S -o -
// has: times9:
// then: leaq 0(%rdi,%rdi,8), %rax
// then: element:
// then: movl 12(%rdi,%rsi,4), %eax
// then: bump:
// then: addl $5, 0(%rdi)
// then: seventh:
// then: larger:
// then: cmov
// then: last:
// then: jmp other@PLT
// lacks: div
// lacks: push
// run: -O2 -S -o - -coins:target=x86
// has: element:
// then: movl 12(%e
// run: -O2 -S -o - -coins:target=sparc
// has: bump:
// then: jmp %o7+8
// then: st %g2, [%o0+0]
// then: last:
// then: save %sp, -96, %sp
// then: call other
// then: jmp %i7+8
// then: restore
// count 1: save %sp
// run: -O2 -S -o - -coins:target=sparc-v8
// lacks: %icc
long times9(long n) { return n * 9; }
int element(int *array, long index) { return array[index + 3]; }
void bump(int *counter) { *counter += 5; }
unsigned seventh(unsigned n) { return n / 7; }
int larger(int a, int b) { return a > b ? a : b; }
int other(int);
int last(int n) { return other(n + 1); }
