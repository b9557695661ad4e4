// run: -E -P
// has: inner
// then: outer
// then: before
// then: #pragma pack(push, 1)
// then: after
// then: #pragma omp parallel num_threads(4)
// then: #pragma GCC diagnostic pop
// run: -fsyntax-only -DWARNINGS
// count 1: warning: #warning
// has: warning: #warning shown
#ifndef WARNINGS
#define NAME outer
#pragma push_macro("NAME")
#undef NAME
#define NAME inner
NAME
#pragma pop_macro("NAME")
NAME
#define PRAGMA(words) _Pragma(#words)
before PRAGMA(pack(push, 1)) after
#define THREADS 4
#pragma omp parallel num_threads(THREADS)
#endif
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wcpp"
#ifdef WARNINGS
#warning hidden
#endif
#pragma GCC diagnostic pop
#ifdef WARNINGS
#warning shown
#endif
