// run: -E -P
// has: # not a directive
// then: mov $7, %eax # don't
// then: 1
#define SEVEN 7
# not a directive
    mov $SEVEN, %eax # don't
__ASSEMBLER__
