// The constraints of C17 6.5.
// run: -fsyntax-only -w
struct point { int x, y; unsigned flag : 1; const int id; } point;
struct hidden *hidden;
int array[3], number, *pointer, two(int, int);
double real;
const int constant;
void nothing(void);
struct point make(void);

void primary(void) {
    numbr = 1; // error: 'numbr' undeclared; did you mean 'number'?
    numbr = 2;
    _Generic(real, int: 1); // error: no association for type 'double'
    _Generic(1, int: 1, signed: 2); // error: two types compatible with 'int'
    _Generic(1, default: 1, default: 2); // error: duplicate 'default'
    _Generic(1, struct hidden: 1, int: 2); // error: has no fixed size
}

void postfix(void) {
    number[1]; // error: neither array nor pointer
    array[real]; // error: subscript is not an integer
    hidden[1]; // error: pointer to incomplete type 'struct hidden'
    number(); // error: is not a function
    two(1); // error: too few arguments to function 'two'
    two(1, 2, 3); // error: too many arguments
    two(point, 1); // error: incompatible types in passing 'struct point' for 'int' in argument 1 of 'two'
    two(nothing(), 1); // error: void value not ignored
    number.x; // error: not a structure or union
    point.flga; // error: has no member named 'flga'; did you mean 'flag'?
    (&point).x; // error: did you mean to use '->'?
    point->x; // error: invalid type argument of '->'
    hidden->x; // error: incomplete type
    constant++; // error: increment of read-only variable 'constant'
    3--; // error: lvalue required
    (int[number]){1}; // error: compound literal has invalid type
}

void unary(void) {
    register int fast;
    &fast; // error: address of register variable 'fast'
    &point.flag; // error: address of a bit-field
    &make().x; // error: lvalue required
    *number; // error: invalid type argument of 'unary *'
    -pointer; // error: invalid operand to unary -
    ~real; // error: invalid operand to unary ~
    !point; // error: where a scalar is required
    sizeof *hidden; // error: incomplete type
    sizeof point.flag; // error: applied to a bit-field
    _Alignof(int[]); // error: incomplete type
    (struct point)1; // error: cannot cast
    (int)point; // error: cannot cast
    (double)pointer; // error: cannot cast
    (int *)real; // error: cannot cast
    (int[3])array; // error: cannot cast
}

void binary(void) {
    real % 2; // error: invalid operands to binary % (have 'double' and 'int')
    pointer * 2; // error: invalid operands
    pointer + pointer; // error: invalid operands
    1 - pointer; // error: invalid operands
    pointer - &real; // error: invalid operands
    hidden + 1; // error: incomplete type
    real << 1; // error: invalid operands
    point == point; // error: invalid operands
    pointer < real; // error: invalid operands
    1.0i < 2.0i; // error: invalid operands
    real & 1; // error: invalid operands
    point && 1; // error: where a scalar is required
    point ? 1 : 2; // error: where a scalar is required
    number ? point : 1; // error: type mismatch in conditional
    number ? pointer : real; // error: type mismatch in conditional
}

void assignment(void) {
    1 = 2; // error: lvalue required
    array = 0; // error: array type
    constant = 1; // error: assignment of read-only variable
    point = make(); // error: read-only variable 'point'
    point.id = 1; // error: read-only member 'id'
    pointer = real; // error: incompatible types in assignment
    real = pointer; // error: incompatible types in assignment
    pointer *= 2; // error: invalid operands
    real |= 1; // error: invalid operands
    *hidden = *hidden; // error: incomplete type
}

void literals(void) {
    089; // error: invalid digit '8'
    1uu; // error: suffix 'uu'
    1e+; // error: exponent has no digits
    0x1.8; // error: require an exponent
    99999999999999999999; // error: too large for any type
    ''; // error: empty character constant
    "\x"; // error: no following hex digits
    "\ud800"; // error: invalid universal character name
    L"a" u"b"; // error: different prefixes
}
