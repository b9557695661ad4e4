// Without LIR passes, a result that is overwritten unread is still selected.
// run: -S -coins:target=x86_64,ssa=
// has: 12345
// run: -S -coins:target=x86_64,ssa=,schedule
// lacks: 12345
int overwritten(int n) {
    int x = n * 12345;
    x = n + 1;
    return x;
}
