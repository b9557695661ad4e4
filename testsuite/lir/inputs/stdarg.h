/* The header as a compiler without builtins has it, for checking that lir2c writes ISO C. */
typedef char *va_list;
#define va_start(list, last) ((list) = (char *)(&(last) + 1))
#define va_arg(list, type) (((type *)((list) += sizeof(type)))[-1])
#define va_copy(to, from) ((to) = (from))
