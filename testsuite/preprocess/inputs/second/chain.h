#if !__has_include_next(<chain.h>)
second
#endif
#warning hidden in a system header
