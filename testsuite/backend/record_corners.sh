# Records that gcc lays out or passes in ways of its own keep their values in calls from its code, by every route.
# needs: gcc-sparc64-linux-gnu libc6-dev-sparc64-cross gcc-i686-linux-gnu libc6-dev-i386-cross qemu-user
cat > records.h <<'END'
#define PACKED __attribute__((packed))
#define ALIGNED(n) __attribute__((aligned(n)))
typedef struct { short a; ALIGNED(4) unsigned b : 1; short v; } AlignedBits;
typedef union { char : 0; float v; } ZeroWidth;
typedef struct PACKED { char a[3]; struct { unsigned v : 8; } b[2]; } PaddedTail;
typedef struct ALIGNED(8) { float _Complex v; } JustComplex;
typedef struct { ALIGNED(16) struct PACKED { _Float128 v; } a; } HiddenQuad;
typedef union ALIGNED(8) { short v; } Roomy;
typedef struct { ALIGNED(4) long long v : 64; } WholeWord;
#pragma pack(4)
typedef struct { char a; Roomy b; float v; } LateFloat;
typedef struct PACKED { char a; unsigned b : 8; char v; } BothPacked;
typedef struct { unsigned a : 17; Roomy b; } Gapped;
#pragma pack(1)
typedef struct { PACKED char a; double v; } PackedByte;
typedef struct { char a; float _Complex b; int : 0; char v; } AfterFloats;
typedef struct { int : 3; float a; char b[3]; } PaddingFirst;
#pragma pack()
#define EACH(DO) DO(AlignedBits, .v) DO(ZeroWidth, .v) DO(PaddedTail, .b[0].v) DO(JustComplex, .v) DO(HiddenQuad, .a.v) \
    DO(BothPacked, .v) DO(Gapped, .b.v) DO(PackedByte, .v) DO(AfterFloats, .v) DO(WholeWord, .v) \
    DO(LateFloat, .v) DO(PaddingFirst, .b[0])
#define EARLY(T) int early##T(int size, T record, int last)
#define LATE(T) int late##T(long a, long b, long c, long d, long e, long f, int size, T record, int last)
END
cat > callees.c <<'END'
#include "records.h"
#define BODY(path) { return size == sizeof record && record path == 7 && last == 9; }
#define DEFINE(T, path) EARLY(T) BODY(path) LATE(T) BODY(path)
EACH(DEFINE)
END
cat > callers.c <<'END'
#include <assert.h>
#include "records.h"
#define CALL(T, path) EARLY(T); LATE(T); \
    assert(early##T(sizeof(T), (T){path = 7}, 9)); assert(late##T(0, 0, 0, 0, 0, 0, sizeof(T), (T){path = 7}, 9));
int main(void) { EACH(CALL) }
END
for machine in sparc64:sparc64:qemu-sparc64 x86:i686: x86_64:x86_64:; do
    IFS=: read -r target triple emulator <<< "$machine"
    gcc="$triple-linux-gnu-gcc -w -Wno-psabi -static"
    $gcc -c callers.c
    coinsc -w "-coins:target=$target" --run callees.c callers.o
    for form in c openmp; do
        coinsc -w "-coins:target=$target" --emit=$form callees.c -o written.c
        $gcc written.c callers.o
        $emulator ./a.out
    done
done
