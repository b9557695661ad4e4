# The -W options choose what becomes of a warning, and a message shows where its tokens came from.
printf '#warning one\n#if UNSET\n#endif\n' > a.c
has 'a.c:1:2: warning: #warning one [-Wcpp]' coinsc -E a.c
lacks UNSET coinsc -E -Wall a.c
lacks warning coinsc -E -w -Werror a.c
lacks warning coinsc -E -Wno-cpp a.c
fails 'error: #warning one [-Werror=cpp]' coinsc -E -Werror a.c
has 'warning: #warning' coinsc -E -Werror -Wno-error=cpp a.c
fails '[-Werror=undef]' coinsc -E -Werror=undef a.c
has $'\e[' coinsc -E -fdiagnostics-color=always a.c

printf '#define INNER missing\n#define OUTER (INNER + 1)\nint x = OUTER;\n' > inner.h
echo '#include "inner.h"' > b.c
fails 'In file included from b.c:1:
inner.h:3:9: error:' coinsc -c b.c
fails " 3 | int x = OUTER;
   |         ^^^^^
inner.h:2:16: note: expanded from macro 'OUTER'" coinsc -c b.c
