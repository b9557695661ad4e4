# The passes that print and count, and the runner's own tools.

cat > sum.c <<'END'
int bound = 3;
int twice(int x) { return 2 * x; }
int main(void) {
    int s = 0, limit = bound * 2;
    for (int i = 0; i < limit; i++) s += twice(i);
    bound = s;
    return s - 30;
}
END
show() { has "$1" coinsc -O2 -S -coins:ssa="$2" sum.c; }
show 'L2: parent L1; frontier L1' cfg/show-dominators
show 'L2: parent L1; frontier L1' cfg/show-postdoms
show 'L1: depth 1; blocks L1 L2; exits to L3' cfg/show-loops
show 'L1: 10.0000' cfg/show-frequency
show 'L3: s.' cfg/show-liveness
show '@L2' cfg/show-reaching
show 'L3: (MUL' cfg/show-available
show 'from 0 up by 1' cfg/show-induction
show '1 (MEM bound): may alias 2' show-aliases
show ';   twice' show-callees

coinsc -O2 -S -coins:ssa=lir2c/cstp/lir2c sum.c
gcc -w -x c sum-main-2.lir2c sum-twice-1.lir2c -fsyntax-only

executed() { coinsc -O2 -coins:ssa="$1" sum.c -o counted && ./counted 2>&1 | sed -n 's/^sum.c: \([0-9]*\) instructions executed$/\1/p'; }
(( $(executed inline/cfg/cnt) < $(executed cnt) ))

fails "there is no pass 'cyp'; the passes are mini," coinsc -S -coins:ssa=prun/cyp sum.c
has '; after cstp' coinsc -O2 -S --print-after=cstp sum.c
has 'pass 3 is simplify on twice' coinsc -O2 -S --bisect=3 sum.c
has 'runs  inline' coinsc -O2 -S --stats sum.c
