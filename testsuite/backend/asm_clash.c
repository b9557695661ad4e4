// run: -S -o -
int both(void) {
    int first, second;
    asm("" : "=a"(first), "=a"(second)); // error: need the same register
    return first + second;
}
