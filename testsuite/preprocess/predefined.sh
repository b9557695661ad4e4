# Every macro that both compilers predefine has gcc's value, and the freestanding headers need no system.
for flags in "" "-O2 -std=c99 -fPIC -funsigned-char -pthread" "-Os -ansi -fno-pie -ffreestanding"; do
    coinsc $flags -dM -E - < /dev/null | cut -d' ' -f2 | grep -v '(' | sort > ours
    gcc $flags -dM -E - < /dev/null | cut -d' ' -f2 | sort > theirs
    comm -12 ours theirs | grep -Ev '__VERSION__|__DBL_.*(MAX|MIN|EPSILON)__' | sed 's/.*/"&" &/' > names.c
    (( $(wc -l < names.c) > 280 ))
    diff -w <(gcc $flags -E -P names.c) <(coinsc $flags -E -P names.c)
done

for header in float iso646 limits stdalign stdarg stdatomic stdbool stddef stdint stdnoreturn; do
    echo "#include <$header.h>"
done > all.c
echo '_Static_assert(INT_MAX == INT32_MAX && sizeof(size_t) == sizeof(uintptr_t) && DBL_DIG == 15, "");' >> all.c
coinsc -fsyntax-only -ffreestanding --sysroot=/nowhere all.c
coinsc -fsyntax-only -std=c23 all.c

echo '__DATE__ __TIME__ __FILE__' > when.c
prints '"Jan  2 1970" "00:00:01" "/src/when.c"' env SOURCE_DATE_EPOCH=86401 coinsc -E -P -ffile-prefix-map="$PWD"=/src "$PWD/when.c"
