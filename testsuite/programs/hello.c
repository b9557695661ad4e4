#include <stdio.h>

int main(void) {
    printf("Hello from %d-bit code\n", (int)(8 * sizeof(void *)));
}
