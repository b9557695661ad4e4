# A plain Makefile, and the intrinsics of SSE2.
# source: xxhash
make check libxxhash
