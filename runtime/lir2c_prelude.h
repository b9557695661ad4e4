/* Written by coinsc from LIR for @TARGET@. Compile it without fused floating-point operations. */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef float f32;
typedef double f64;
typedef void (*lir_code)(void);

_Static_assert(sizeof(void *) == @POINTER_BYTES@ && sizeof(u32) == 4 && sizeof(u64) == 8, "this C is for @TARGET@");
#if defined __BYTE_ORDER__ && __BYTE_ORDER__ != __ORDER_@ORDER@_ENDIAN__
#error this C is for @TARGET@
#endif

/* Addresses are integers here, so the C library is declared with other types than its headers give. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wincompatible-library-redeclaration"
#pragma clang diagnostic ignored "-Wbuiltin-requires-header"
#pragma clang diagnostic ignored "-Wincomplete-setjmp-declaration"
#pragma STDC FP_CONTRACT OFF
#elif defined __GNUC__
#pragma GCC diagnostic ignored "-Wbuiltin-declaration-mismatch"
#if defined __FP_FAST_FMA || @HAS_FMA@
#pragma GCC optimize("fp-contract=off")
#endif
#if __GNUC__ < 14 && defined __OPTIMIZE__
/* This pass can take a sum of integers for the address of the wrong object, and then drops stores that are read. */
#pragma GCC optimize("no-dse")
#endif
#endif

#ifdef __GNUC__
#define lir_hint(attribute) __attribute__((attribute))
#define lir_copy __builtin_memcpy
#define lir_fill __builtin_memset
#define lir_unreachable __builtin_unreachable
#else
#define lir_hint(attribute)
static void lir_copy(void *to, const void *from, u64 size) {
    while (size--) ((u8 *)to)[size] = ((const u8 *)from)[size];
}
static void lir_fill(void *to, int byte, u64 size) { while (size--) ((u8 *)to)[size] = (u8)byte; }
static void lir_unreachable(void) { for (;;) {} }
#endif
#define lir_inline static inline lir_hint(__always_inline__)
