# The program's arguments, streams and status are the command's, and --stats counts exactly.
cat > echo.c <<'END'
#include <stdio.h>
int main(int count, char **words) {
    char line[20];
    int a, b;
    scanf("%d %d ", &a, &b);
    printf("%s %d %s", words[count - 1], a + b, fgets(line, sizeof line, stdin));
    return getchar() == EOF ? 5 : 0;
}
END
for level in -O0 -O2; do
    prints 'last 3 rest' sh -c "printf '1 2\nrest' | coinsc $level --interpret echo.c -- first last; [ \$? = 5 ]"
done

echo 'void abort(void); int main(void) { abort(); }' > abort.c
has 'aborted' sh -c 'coinsc --interpret abort.c; [ $? = 134 ]'
fails 'one C or LIR file' coinsc --interpret abort.c echo.c

cat > loop.lir <<'END'
(MODULE "loop" (FUNCTION "main" (PROLOGUE (0 0))
  (SET I32 (REG I32 "i") (INTCONST I32 10))
  (DEFLABEL "again")
  (SET I32 (REG I32 "i") (SUB I32 (REG I32 "i") (INTCONST I32 1)))
  (JUMPC (REG I32 "i") (LABEL I64 "again") (LABEL I64 "end"))
  (DEFLABEL "end")
  (EPILOGUE (0 0) (REG I32 "i"))))
END
for line in 'executed instructions: 24' ' 10  SUB' ' 10  JUMPC' ' 24  main'; do
    has "$line" coinsc --interpret --stats loop.lir
done
