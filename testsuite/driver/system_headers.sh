# All of glibc's headers compile, in strict and GNU modes, with the inline functions that optimisation brings in.
dpkg -L libc6-dev | sed -n 's,^/usr/include/\([^/]*-linux-gnu/\)\?\(\(sys/\|arpa/\|netinet/\)\?[^/]*\.h\)$,\2,p' |
    grep -Ev '^(regexp|sys/(elf|vm86))\.h' | sed 's/.*/#include <&>/' > all.c
(( $(wc -l < all.c) > 200 ))
cat >> all.c <<'END'
_Static_assert(sizeof(struct epoll_event) == 12, "the attribute survives the headers");
int main(void) {
    char text[40];
    strfromf128(text, sizeof text, "%.30f", sqrtf128(strtof128("2", NULL)));
    return printf("%s %d %g\n", text, toupper('a'), creal(sqrt(-4.0 + 0 * I) * I)) < 0;
}
END
for flags in -O0 '-O2 -D_FORTIFY_SOURCE=2' '-O2 -std=c11' '-Os -std=gnu23'; do
    coinsc $flags -D_GNU_SOURCE -Wall -Werror all.c -lm
    prints '1.414213562373095048801688724210 65 -2' ./a.out
done

for header in assert ctype errno float limits locale math setjmp signal stdarg stddef stdio stdlib string time; do
    echo "#include <$header.h>"
done > iso.c
coinsc -ansi -pedantic-errors -O2 -c iso.c
