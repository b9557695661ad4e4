// Nested, overriding, brace-less and ranged initialisers agree in static and automatic storage.
#include <stdio.h>
#include <wchar.h>
struct inner { short a[3]; char name[4]; };
struct outer { int first; struct inner inner[2]; union { int i; char c[4]; }; struct { int x, y; }; int last; };
#define VALUES { \
    {1, 2, 3, 4, "ab", {{5}, "cdef"}, 6, 7, 8, 9}, \
    {.inner[1].a[0] = 1, 2, 3, "x", .c[0] = 121, .y = 3, 4, .inner[0] = {{9, 9}}, .inner[0] = {.name = "q"}}, \
    [3] = {.inner[0 ... 1].a = {[1 ... 2] = 7}, .inner[1].name = "abc", .inner[1].name[1] = 'X', .c[1] = 1, .i = 2}, \
}
static struct outer fixed[] = VALUES;
static struct { int count; short items[]; } flexible = {3, {7, 8, 9}};
static int table[4] = {1, 2, 3, 4}, *middle = &table[1] + 1, *literal = (int[]){5, 6};
static const char *suffix = "prefix" + 3, braced[] = {"braced"};
static long distance = &table[3] - table, offset = (long)&((struct outer *)0)->inner[1].name[2];
static const int base = 40;
static int derived = base + "\2"[0], scalar = {{3}};
static wchar_t wide[] = L"é" "z";
static unsigned short pair[] = u"😀";

static void show(const struct outer *list, int count) {
    for (const struct outer *o = list; o < list + count; o++) {
        printf("%d", o->first);
        for (int i = 0; i < 2; i++) printf(" [%d %d %d %.4s]", o->inner[i].a[0], o->inner[i].a[1], o->inner[i].a[2], o->inner[i].name);
        printf(" %d %d %d %d\n", o->i, o->x, o->y, o->last);
    }
}

int main(void) {
    struct outer local[] = VALUES;
    show(fixed, sizeof fixed / sizeof *fixed);
    show(local, sizeof local / sizeof *local);
    printf("%d %d %d %s %s %ld %ld %d %d\n", flexible.items[2], *middle, literal[1], suffix, braced, distance, offset, derived, scalar);
    printf("%x %x %zu %x %x\n", wide[0], wide[1], sizeof wide, pair[0], pair[1]);
    int calls = 0, repeated[6] = {[1 ... 4] = ++calls};
    printf("%d %d %d %d\n", calls, repeated[0], repeated[4], repeated[5]);
    struct inner copy = local[0].inner[0], *again = 0;
    struct outer built = {.inner = {copy, [1] = copy}};
    copy = (struct inner){{copy.a[2], copy.a[1], copy.a[0]}};
    for (int i = 0; i < 2; i++) (again = &(struct inner){{i}})->a[1] += 5, printf("%d %d ", again->a[0], again->a[1]);
    printf("%d %d %s\n", copy.a[0], copy.a[2], built.inner[1].name);
}
