# The interpreter stops on undefined behaviour, and says what and where it is.
stops() {
    printf '#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\nvolatile int zero, *kept;\n%s\nint main(void) { return f(); }\n' \
        "int f(void) { $2 return 0; }" > a.c
    fails "$1" coinsc --interpret -w a.c
    fails 'a.c:5:' coinsc --interpret -w a.c
}

stops "out of bounds: write of 4 bytes at offset 40 of 'a', which has 40 bytes" 'int a[10]; a[zero + 10] = 1;'
stops "read of 4 bytes at offset -4000 of 'a" 'static int a[10]; return a[zero - 1000];'
stops 'use after free: read of 1 byte in a heap block' 'char *p = malloc(1); free(p); p = *p ? p : 0;'
stops 'double free' 'char *p = malloc(1); free(p); free(p);'
stops 'not the start of a heap block' 'free((void *)&zero);'
stops 'use after its lifetime' 'if (!zero++) { f(); return *kept; } int local = 1; kept = &local;'
stops 'through a null pointer' 'return *kept;'
stops 'which is read-only' 'char *p = "text"; p[zero] = 0;'
stops 'a branch depends on an uninitialised value' 'int x; if (x > 3) puts("big");'
stops 'where signed arithmetic overflowed' 'if (zero + 2147483647 + 1 + zero > 0) puts("big");'
stops 'where the count of a shift was not below the width' 'printf("%d", 1 << (zero + 32));'
stops 'division by zero' 'return 1 / zero;'
stops "(in the call of 'strlen')" 'char a[2] = "ab"; return strlen(a + zero);'
stops 'more variadic arguments are read than were passed' 'printf("%d %d\n", 1);'
stops "the interpreter has no function 'system'" 'system("true");'
stops 'stack overflow' 'return f() + 1;'

stops 'a.c:5:15: error: division by zero
  #0 f at a.c:5:15
  #1 main at a.c:6:25' 'return 1 / zero;'
