/* Aligned memory for vectors. */

#ifndef _MM_MALLOC_H_INCLUDED
#define _MM_MALLOC_H_INCLUDED

#include <stdlib.h>

extern int posix_memalign(void **, size_t, size_t);

static __inline void *_mm_malloc(size_t __size, size_t __align) {
    void *__memory;
    return posix_memalign(&__memory, __align < sizeof(void *) ? sizeof(void *) : __align, __size) ? NULL : __memory;
}

static __inline void _mm_free(void *__memory) { free(__memory); }

#endif
