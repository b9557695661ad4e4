// `_Atomic` objects of every kind, and the builtins under <stdatomic.h>.
// program: -latomic
#include <stdatomic.h>
#include <stdio.h>
struct pair { _Alignas(4) short a; short b; };
static _Atomic struct pair pair;
static _Atomic float real = 1.5f;
static _Atomic _Bool truth;
static int cells[8];
static int *_Atomic cursor = cells;
static atomic_flag flag = ATOMIC_FLAG_INIT;

int main(void) {
    _Atomic unsigned char small = 200;
    printf("%d ", small += 100), printf("%d ", small *= 3), printf("%d ", small--), printf("%d\n", small >>= 1);
    pair = (struct pair){1, 2};
    struct pair expected = {1, 3}, seen = pair;
    printf("%d ", atomic_compare_exchange_strong(&pair, &expected, ((struct pair){5, 6})));
    printf("%d ", atomic_compare_exchange_strong(&pair, &expected, ((struct pair){5, 6})));
    printf("%d %d %d\n", seen.b, expected.b, atomic_exchange(&pair, seen).b);
    real *= 3, real++, truth += 2, cursor += 3, cursor--;
    printf("%g %d %td\n", real, truth, cursor - cells);
    printf("%d", atomic_flag_test_and_set(&flag)), printf("%d", atomic_flag_test_and_set(&flag));
    atomic_flag_clear(&flag);
    printf("%d %d\n", atomic_flag_test_and_set(&flag), atomic_is_lock_free(&small));
    long word = 12;
    printf("%ld ", __atomic_fetch_xor(&word, 5, __ATOMIC_RELAXED)), printf("%ld ", __sync_nand_and_fetch(&word, 3));
    printf("%ld ", __atomic_sub_fetch(&word, 7, word & 1)), printf("%ld\n", __sync_val_compare_and_swap(&word, 0, 1));
    atomic_thread_fence(memory_order_seq_cst), atomic_signal_fence(memory_order_acquire);
}
