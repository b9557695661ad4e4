// The constraints of C17 6.8, and recovery from syntax errors.
// run: -fsyntax-only -w
struct pair { int a, b; } pair;

void selection(int n, double real) {
    if (pair) // error: where a scalar is required
        missing = 1; // error: 'missing' undeclared
    while (pair) {} // error: where a scalar is required
    switch (real) {} // error: not an integer
    switch (n) {
    case 1:
    case 1: // error: duplicate case value
    case 5 ... 9:
    case 7: // error: duplicate case value
    default:
    default: // error: multiple default labels
        break;
    case n: // error: not an integer constant
        break;
    }
    case 3:; // error: not within a switch
    for (static int i;;) {} // error: only automatic variables
}

void jumps(int n) {
    break; // error: not within a loop or switch
    switch (n) { default: continue; } // error: not within a loop
    goto nowhere; // error: label 'nowhere' used but not defined
twice:
twice: // error: duplicate label 'twice'
    goto inside; // error: jump into the scope of an identifier with variably modified type
    {
        int row[n];
    inside:;
    }
    switch (n) {
        int row[n];
    case 0:; // error: jump into the scope
    }
    goto within; // error: jump into a statement expression
    n = ({ within: 1; });
    goto *n; // error: must be a pointer
}

int results(void) {
    return pair; // error: incompatible types in returning 'struct pair'
}

void syntax(int n) {
    n = 1 // error: expected ';' before 'n'
    n = (2; // error: expected ')' before ';'
    n = * ; // error: expected an expression
    int 3; // error: expected an identifier
    else n = 0; // error: 'else' without a previous 'if'
    n @ 1; // error: stray '@'
    do n++; until (n); // error: expected 'while'
}
