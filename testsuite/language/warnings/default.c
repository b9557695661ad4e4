// What gcc accepts with a warning although ISO C forbids it, and what is plainly a mistake.
// run: -fsyntax-only
int old(void) __attribute__((deprecated("use new")));
int checked(void) __attribute__((warn_unused_result));
static int secret;
inline int leaks(void) { return secret; } // warning: 'secret' is static, but is used in inline function
static untyped; // warning: type defaults to 'int'
int pair[2] = {1, 2, 3}; // warning: excess elements
char word[2] = "long"; // warning: too long
int tagged __attribute__((no_such_thing)); // warning: unknown attribute
void takes(struct local *); // warning: not visible outside

int *mistakes(int *p, const int *c, long *l, int row[4]) {
    int n = undeclared(); // warning: implicit declaration of function 'undeclared'
    p = l; // warning: incompatible pointer types
    p = c; // warning: discards the 'const' qualifier
    p = n; // warning: makes a pointer from an integer
    n = p; // warning: makes an integer from a pointer
    n = (int)p; // warning: different size
    n = p == l; // warning: distinct pointer types
    n = p == 1; // warning: comparison between pointer and integer
    n = n / 0; // warning: division by zero
    n = n << 32; // warning: shift count
    n = 0 ? n << 32 : sizeof(n / 0);
    n = 2147483647 + 1; // warning: integer overflow
    word[0] = 300; // warning: changes the value from 300 to 44
    n = 'ab'; // warning: multi-character
    n = '\400'; // warning: escape sequence out of range
    n = sizeof row; // warning: size of a pointer
    old(); // warning: 'old' is deprecated: use new
    checked(); // warning: ignoring return value
    if (n) return; // warning: 'return' with no value
    return &n; // warning: address of a local variable
}
