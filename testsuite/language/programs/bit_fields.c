// Layout, promotion and the value of an assignment, for bit-fields of every kind.
#include <stddef.h>
#include <stdio.h>
#include <string.h>
struct plain { char tag; int low : 3; unsigned mid : 13; long long wide : 40; _Bool flag : 1; char after; };
struct __attribute__((packed)) tight { char a : 7; unsigned long long b : 63; short c : 9; int d : 24; };
struct gaps { char a; int : 0; char b : 2; int : 5; short c : 10; long long : 0; };
#pragma pack(push, 2)
struct limited { char a; int b : 20; int c : 20; long long d; };
#pragma pack(pop)
union overlay { unsigned few : 5; int many : 19; };
enum mood { SAD = -2, GLAD = 1 };
struct moods { enum mood now : 2; unsigned char small : 4; };

static void dump(const void *object, size_t size) {
    for (size_t i = 0; i < size; i++) printf("%02x", ((const unsigned char *)object)[i]);
    printf(" (%zu)\n", size);
}
#define DUMP(object) dump(&object, sizeof object)

static struct plain plain = {1, -3, 5000, -77777777777, 1, 2};
static struct tight tight = {-5, 0x7123456789abcdef, -200, 0x654321};
static struct gaps gaps = {1, 1, -300};
static struct limited limited = {1, -2, 3, 4};
static union overlay overlay = {.many = -12345};

int main(void) {
    DUMP(plain), DUMP(tight), DUMP(gaps), DUMP(limited), DUMP(overlay);
    printf("%zu %zu %zu\n", _Alignof(struct tight), _Alignof(struct gaps), offsetof(struct limited, d));
    printf("%d", plain.low = 13);
    printf(" %d", plain.mid += 4000);
    printf(" %d", plain.low--);
    printf(" %d", plain.flag = 4);
    printf(" %d %d\n", plain.mid - 6000 < 0, overlay.few - 32 < 0);
    tight.b ^= 0x0f0f0f0f0f0f0f0f, tight.c /= 3, tight.d++, tight.a = 63;
    printf("%d %llx %d %d\n", tight.a, (unsigned long long)tight.b, tight.c, tight.d);
    DUMP(plain), DUMP(tight);
    struct tight local = {.d = -1, .b = 3};
    struct moods moods = {SAD, 31};
    printf("%d %d %d %d %d %d\n", local.a, (int)local.b, local.c, local.d, moods.now, moods.small);
}
