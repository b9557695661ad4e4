/* All the vector intrinsics that coinsc has: those of SSE and SSE2. */

#include <emmintrin.h>
