# A shared library exports just its interface, and its thread-locals work from the program that links it.
cat > library.c <<'END'
#define API __attribute__((visibility("default")))
API _Thread_local int count = 5;
int helper(void) { static _Thread_local int calls; return ++calls; }
int unused(void) { return 1; }
API int step(void) { return count += helper(); }
END
cat > main.c <<'END'
#include <pthread.h>
#include <stdio.h>
extern _Thread_local int count;
int step(void);
static void *work(void *unused) { step(); printf("%d ", count); return unused; }
int main(void) {
    pthread_t thread;
    step();
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    step();
    printf("%d\n", count);
}
END
for level in -O0 -O2; do
    coinsc $level -shared -fPIC -fvisibility=hidden library.c -Wl,-soname,libstep.so -o libstep.so
    prints 'count step' sh -c 'nm -D --defined-only -j libstep.so | xargs'
    for kind in '-fPIE -pie' '-fno-pie -no-pie'; do
        coinsc $level $kind -pthread main.c -L. -lstep -Wl,-rpath,"$PWD"
        prints '6 8' ./a.out
    done
done

coinsc -ffunction-sections -fdata-sections main.c library.c -Wl,--gc-sections
lacks unused nm a.out

echo 'int shared;' > one.c
echo 'int shared; int main(void) { return shared; }' > two.c
coinsc -fcommon one.c two.c
fails 'multiple definition' coinsc one.c two.c

echo 'void _start(void) { __asm__("syscall" : : "a"(60), "D"(0)); }' > bare.c
coinsc -ffreestanding -nostdlib -static bare.c
./a.out
