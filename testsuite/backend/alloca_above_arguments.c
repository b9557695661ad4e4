// An array of variable length must clear the lowest local when a call passes an odd number of words on the stack.
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
    char local = 7, array[argc * 16];
    memset(array, 1, sizeof array);
    printf("%d %d %d %d %d %d\n", local, array[0], array[15], 4, 5, 6);
}
