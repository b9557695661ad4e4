// Rescanning, painting and pasting agree with gcc, down to the blanks that stringising shows.
#include <stdio.h>

#define TEXT(...) #__VA_ARGS__
#define SHOW(...) puts(TEXT(__VA_ARGS__))

#define self self + 1
#define ping(x) x pong
#define pong(x) x ping
#define twice(a) a * again
#define again(a) twice(a)
#define identity(x) x
#define open identity(
#define nothing
#define glue(a, b) a ## b
#define glue3(a, b, c) [a ## b ## c]
#define hashes # ## #
#define ab pasted
#define defer(name) name nothing
#define log(format, ...) print(format, ## __VA_ARGS__)
#define named(format, rest...) print(format , ## rest)
#define only(...) print(0, ## __VA_ARGS__)
#define optional(a, ...) f(a __VA_OPT__(,) __VA_ARGS__)
#define optional_text(...) #__VA_OPT__(  one  __VA_ARGS__ ## two  )
#define optional_glue(a, ...) a ## __VA_OPT__(b c) ## d

int main(void) {
    SHOW(self identity(self) identity(identity)(1));
    SHOW(ping(1)(2)(3)(4) twice(2)(9));
    SHOW(glue(a, b) glue(, b) glue(a, ) glue(, ) glue(<, <=) glue(1e, +) glue(L, 'x') glue(%:, %:));
    SHOW(glue3(1, , 3) glue3(, , ) glue3(, 2 3, 4) hashes);
    SHOW(defer(identity)(1) identity(defer(identity)(1)));
    SHOW(log(1) log(1, ) log(1, 2, self) named(1) named(1,2) only() only(1));
    SHOW(optional(1) optional(1, nothing) optional(1, 2, 3));
    SHOW(optional_text() optional_text(x) optional_glue(a) optional_glue(a, 1));
    SHOW(a nothing+ b(nothing)c);
    puts(TEXT(  "a\n"   '\\'
        /* gone */ <: x :>  ));
    printf("%d %d %d\n", open 7), __COUNTER__, __COUNTER__ + __LINE__);
    printf("%d\n", identity(1
#ifdef nothing
        + 2
#endif
        ));
    return 0;
}
