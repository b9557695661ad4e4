// run: -fsyntax-only -w -std=c23
int variable;
constexpr int unset; // error: needs an initializer
constexpr int computed = variable; // error: not constant
enum small : unsigned char { LAST = 255, BEYOND }; // error: out of range
enum real : double { HALF }; // error: invalid underlying type
struct pair { int a, b; };
struct pair { int a, b; };
struct pair { long a; }; // error: with other members
void none();

void use(void) {
    none(1); // error: too many arguments
    int number = nullptr; // error: incompatible types
    nullptr < nullptr; // error: invalid operands
    auto a = 1, b = 2; // error: only one declarator
}
