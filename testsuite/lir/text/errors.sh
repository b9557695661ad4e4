# The reader and the verifier say where the text is wrong.
refuses() {
    printf '(MODULE "m" (FUNCTION "f" (PROLOGUE (0 0) (REG I32 "a"))\n%s))\n' "$2" > m.lir
    fails "m.lir:$1" coinsc -fsyntax-only m.lir
}
a='(REG I32 "a")' b='(REG I32 "b")' end='(EPILOGUE (0 0))'

refuses '2:25: error: expected an operator, found PLUS' "(SET I32 $b (PLUS I32 $a $a)) $end"
refuses '2:24: error: ADD: it cannot make I32 from [I32, I64]' "(SET I32 $b (ADD I32 $a (INTCONST I64 1))) $end"
refuses '2:6: error: register "a" has type I32' "(SET I64 (REG I64 \"a\") (INTCONST I64 1)) $end"
refuses '2:18: error: no DEFLABEL defines "L"' '(JUMP (LABEL I64 "L"))'
refuses '2:19: error: "g" is not a STATIC entry' "(CALL (STATIC I64 \"g\") () ()) $end"
refuses '2:1: error: control runs off the end' "(SET I32 $b $a)"
refuses '2:6: error: expected' "(SET (REG I32 \"b\") $a) $end"
refuses '2:16: error: a PHI names each predecessor' "(DEFLABEL \"L\") (PHI I32 $b ($a (LABEL I64 \"L\"))) $end"
refuses '3:1: error: COPY: in SSA form, it assigns a register' \
    "(DEFLABEL \"L\") (PHI I32 $b ($a (LABEL I64 \"entry\")))"$'\n'"(SET I32 $b $a) $end"

echo '(MODULE "m" (INFO FORMAT 2))' > m.lir
fails 'm.lir:1:26: error: this coinsc reads LIR formats up to 1' coinsc -S m.lir
echo '(MODULE "m"' > m.lir
fails 'error: the text ends before the module does' coinsc -S m.lir
