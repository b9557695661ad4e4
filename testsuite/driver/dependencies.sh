# needs: make
# The rules of -M are gcc's, and touching a header rebuilds exactly what depends on it.
mkdir out
echo '#include "b$ #.h"' > a.h
touch 'b$ #.h' c.h
printf '#include <stdio.h>\n#include "a.h"\nint a;\n' > a.c
printf '#include "c.h"\nint c;\n' > c.c

for flags in '-MM' '-MM -MP -MT one -MQ $two'; do
    diff <(gcc $flags a.c) <(coinsc $flags a.c)
done
has /usr/include/stdio.h coinsc -M a.c
lacks '<coinsc>' coinsc -M a.c
echo '#include "later.h"' > later.c
prints 'later.o: later.c later.h' coinsc -MM -MG later.c
coinsc -c c.c -Wp,-MMD,named.d
prints 'c.o: c.c c.h' cat named.d

printf 'all: out/a.o out/c.o\nout/%%.o: %%.c\n\tcoinsc -MD -MP -c $< -o $@\n-include out/*.d\n' > Makefile
make -s
prints "make: Nothing to be done for 'all'." env -u MAKELEVEL LC_ALL=C make
prints 'coinsc -MD -MP -c a.c -o out/a.o' make -s -n -W 'b$ #.h'
