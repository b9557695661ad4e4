// run: -E -P -std=c23
// count 9: right
// lacks: wrong
#define ZERO 0
#define HAS_ZERO defined(ZERO)
#if -1 < 0 && -1 > 0u && (1 ? -1 : 0u) > 0 && 0xffffffffffffffff > 0 && -7 / 2 == -3 && -7 % 2 == -1
right
#endif
#if (1 << 63) < 0 && -8 >> 1 == -4 && 8 >> -1 == 16 && 1 << 64 == 0 && 0b101 == 05 && 1'000 == 1000LL
right
#endif
#if 'a' == 97 && '\377' < 0 && '\n' == 10 && 'ab' == 0x6162 && L'é' == 0xe9 && u'\xffff' > 0
right
#endif
#if (0 && 1 / 0) || (1 || 1 % 0) && (1 ? 2 : 1 / 0) == 2 && (0, 1) && true && !unknown
right
#endif
#if HAS_ZERO && defined ZERO && !defined(ONE) && defined __has_include
right
#elif 1 / 0
wrong
#endif
#if 0
don't
/* a comment hides
#else
*/ wrong "/*"
#  if nonsense (
#  unknown
#  endif
#elifdef ONE
wrong
#elifndef ONE
right
#else
wrong
#endif
#if __has_include(<stddef.h>) && __has_include("conditions.c") && !__has_include(<no/such.h>)
right
#endif
#if __has_attribute(__packed__) && __has_c_attribute(gnu::aligned) && !__has_attribute(no_such)
right
#endif
#if __has_builtin(__builtin_expect) && !__has_builtin(__builtin_no_such)
right
#endif
