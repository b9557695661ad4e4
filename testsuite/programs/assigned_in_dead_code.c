// A variable whose last assignment is unreachable keeps the value of the one that is left.
int printf(const char *, ...);
int main(int argc, char **argv) {
    int kept = argc + 4;
    goto done;
    kept = 9;
done:
    printf("%d\n", kept - 9);
}
