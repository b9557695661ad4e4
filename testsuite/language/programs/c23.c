// What C23 adds, most of which gcc 12 cannot compile.
// program: -std=c23
// prints: 1 0 1 255 1000000 5
// prints: 4 1 2 0 7 3
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
constexpr int size = 2 * 2;
constexpr struct { int low, high; } range = {1, 3};
enum small : unsigned char { TOP = 255 };
struct pair { int a, b; };
static_assert(sizeof(enum small) == 1 && alignof(int) == 4);
static thread_local int table[size];

[[nodiscard]] static int first(int, ...) {
    va_list list;
    va_start(list);
    return va_arg(list, int);
}

static int second(int, [[maybe_unused]] int b) { return b; }

int main() {
    bool yes = true;
    nullptr_t nothing = nullptr;
    int *p = nothing;
    printf("%d %d %d %d %d %d\n", yes, (bool)nothing, p == nullptr, TOP, 1'000'000, 0b101);
    auto half = 0.5f;
    typeof_unqual(const int) count = sizeof half;
    struct pair { int a, b; } zero = {};
    int row[count] = {};
    switch (count) {
    case range.high: [[fallthrough]];
    case size: int seven = first(0, 7);
        printf("%d %d %d %d %d %d\n", count, _Generic(u8'a', unsigned char: 1), second(1, 2), zero.b + row[3] + table[0], seven, range.high);
    default:
    }
}
