// run: -fsyntax-only -std=c99 -pedantic
int none[0]; // warning: zero-size arrays
struct empty {}; // warning: without named members
struct outer { struct { int a; }; }; // warning: anonymous structures and unions before C11
__extension__ struct quiet {};

int extended(void *p, int n) {
    p = p + 1; // warning: arithmetic on pointers to 'void'
    p = extended; // warning: mixing function pointers
    n = ({ n; }); // warning: statement expressions
    n = __extension__({ n; });
    return n ?: 1; // warning: omitting the middle term
}
