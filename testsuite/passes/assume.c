// A branch to `__builtin_unreachable` goes, and one to a trap stays.
//
// run: -O2 -coins:ssa=assume/sweep --verify-each --emit=lir
// lacks: (INTCONST I32 111)
// has: (INTCONST I32 222)
// run: -O2 -coins:ssa=assume/sweep --interpret
// status: 0

int main(int count, char **words) {
    if (count > 111) __builtin_unreachable();
    if (count > 222) __builtin_trap();
    return 0;
}
