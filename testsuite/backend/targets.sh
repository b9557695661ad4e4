# needs: gcc-sparc64-linux-gnu gcc-12-multilib-sparc64-linux-gnu libc6-dev-sparc64-cross libc6-dev-sparc-sparc64-cross
# needs: gcc-i686-linux-gnu libc6-dev-i386-cross qemu-user
# What the samples of the torture lists may miss on the other machines.
cat > program.c <<'END'
#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
struct __attribute__((packed)) odd { char tag; long long wide; double real; short small; };
static _Thread_local int own = 5;
static _Atomic int words;
static _Atomic char bytes;
static _Atomic long long wide;
static void *count(void *unused) {
    for (int i = 0; i < 10001; i++) own++, words++, bytes++, wide += 1LL << 31;
    return (void *)(long)own;
}
__attribute__((noinline)) static int large(int n) {
    char far[70000];
    volatile int near = n;
    memset(far, n, sizeof far);
    return far[n] + far[69999] + near;
}
__attribute__((noinline)) static int depth(int n) {
    void *frames[16];
    volatile int found = n ? depth(n - 1) : backtrace(frames, 16);
    return found;
}
int main(void) {
    static volatile struct odd odd[2];
    pthread_t other;
    void *theirs;
    odd[1].wide = 0x123456789abcLL, odd[1].real = 1.5, odd[1].small = -2;
    pthread_create(&other, 0, count, 0), count(0), pthread_join(other, &theirs);
    printf("%llx %g %d %d %ld %d %d %lld %d %d %.25Lg\n", odd[1].wide, odd[1].real, odd[1].small, own, (long)theirs, words, bytes,
           wide >> 31, large(3), depth(4) - depth(1), (long double)odd[1].real / 4);
}
END
for target in x86 sparc sparc-v8 sparc64; do
    for flags in -O0 '-O2 -g -fstack-protector-all' '-O2 -fPIC'; do
        test "$(coinsc -coins:target=$target $flags -pthread --run program.c)" = '123456789abc 1.5 -2 10006 10006 20002 34 20002 9 3 0.375'
    done
    coinsc -coins:target=$target -O2 -fPIC -shared program.c -o library.so
done

cat > jump.c <<'END'
#include <alloca.h>
#include <setjmp.h>
#include <string.h>
static jmp_buf back;
__attribute__((noinline)) static void leave(void) { longjmp(back, 1); }
int main(int argc, char **argv) {
    volatile char far[5000] = {0};
    char *kept = strcpy(alloca(20), "kept");
    if (setjmp(back))
        return strcmp(kept, "kept") + far[9];
    memset(alloca(400 * argc), 1, 400 * argc);
    leave();
}
END
for target in sparc sparc-v8 sparc64; do
    coinsc -coins:target=$target -O2 --run jump.c
done

echo 'int size = sizeof(long);' > size.c
has $'4byte\t4' coinsc -m32 -S size.c -o -
has __sparc_v8__ coinsc --target=sparc64-linux-gnu -m32 -mcpu=v8 -dM -E size.c
alone=$(dirname "$(command -v coinsc)")
env PATH="$alone" coinsc -coins:target=sparc -S size.c
fails binutils-sparc64-linux-gnu env PATH="$alone" coinsc -coins:target=sparc -c size.c
fails libc6-dev-i386-cross coinsc -coins:target=x86 --sysroot=. -c program.c

# LIR that COINS wrote for SPARC.
here=$(dirname "${BASH_SOURCE[0]}")
for name in floats loops structs; do
    for level in 0 2; do
        prints "$(cat "$here/../lir/coins/$name.expected")" coinsc -coins:target=sparc -O$level --run "$here/inputs/$name.sparc.lir"
    done
done
