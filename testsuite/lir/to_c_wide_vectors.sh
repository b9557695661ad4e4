# lir2c's wide vectors need no flag under clang, and keep each rounding under gcc.
# needs: clang-22
cat > rounding.c <<'END'
__attribute__((noinline)) void add_thrice(float *values, double step, int count) {
    for (int i = 0; i < count; i++) values[i] += step, values[i] += step, values[i] += step;
}
int main(void) {
    float values[44];
    for (int i = 0; i < 44; i++) values[i] = 1 << 24;
    add_thrice(values, 0.9, 44);
    for (int i = 0; i < 44; i++)
        if (values[i] != 1 << 24) return 1;
}
END
coinsc -O3 -march=x86-64-v3 -ftree-vectorize --emit=c rounding.c -o written.c
grep -q 'vector_size(32)' written.c
for compiler in gcc clang-22; do
    $compiler -O2 -w -Wno-psabi written.c
    if grep -q avx2 /proc/cpuinfo; then ./a.out; fi
done
