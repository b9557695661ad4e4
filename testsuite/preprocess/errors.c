// run: -E -Wundef
#define 1 // error: macro names must be identifiers
#define defined // error: 'defined' cannot be used
#define twice(a, a) // error: duplicate parameter 'a'
#define open(a // error: expected ')'
#define text(a) #b // error: '#' is not followed by a macro parameter
#define edge ## a // error: '##' cannot appear at either end
#define nested(...) __VA_OPT__(__VA_OPT__()) // error: may not appear
#define same 1 + 2
#define same 1  /* blanks count as one */ + 2
#define same 1+2 // warning: 'same' redefined
#define pair(a, b) a ## b
pair(1) // error: takes 2 arguments, but 1 given
pair(+, -) // error: pasting '+' and '-'
#incldue <stdio.h> // error: did you mean #include?
#include stdio.h // error: expected "FILENAME" or <FILENAME>
#if 1 + // error: expected a value
#elif 1 / 0 // error: division by zero
#elif 1.5 // error: '1.5' is not valid
#elif (1 // error: expected ')'
#elif unknown // warning: 'unknown' is not defined
#else
#else // error: #else after #else
#endif label // warning: extra tokens
#endif // error: #endif without #if
#line x // error: expected a line number
#pragma GCC poison gets
gets // error: poisoned 'gets'
#warning take care // warning: take care
#error stop here // error: #error stop here
#ifdef same // error: unterminated conditional
pair(1, // error: unterminated argument list
