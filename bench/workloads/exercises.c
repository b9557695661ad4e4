/* Small programs of the kind that a course sets, for timing the interpreter. The argument chooses one. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int choose(int n, int k) { return k == 0 || k == n ? 1 : choose(n - 1, k - 1) + choose(n - 1, k); }

static long calls(void) { return choose(26, 13); }

static long sieve(void) {
    enum { LIMIT = 5000000 };
    static char is_composite[LIMIT];
    long count = 0;
    for (long n = 2; n < LIMIT; n++) {
        if (is_composite[n])
            continue;
        count++;
        for (long multiple = 2 * n; multiple < LIMIT; multiple += n)
            is_composite[multiple] = 1;
    }
    return count;
}

static long matrix(void) {
    enum { N = 250 };
    static double a[N][N], product[N][N];
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            a[i][j] = (i * 7 + j) % 13 / 4.0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++)
                product[i][j] += a[i][k] * a[k][j];
    return (long)product[N / 2][N / 3];
}

struct node {
    unsigned key;
    struct node *left, *right;
};

static void insert(struct node **place, unsigned key) {
    while (*place)
        place = key < (*place)->key ? &(*place)->left : &(*place)->right;
    *place = calloc(1, sizeof **place);
    (*place)->key = key;
}

/* Returns the height. */
static long cut_down(struct node *tree) {
    if (!tree)
        return 0;
    long left = cut_down(tree->left), right = cut_down(tree->right);
    free(tree);
    return 1 + (left > right ? left : right);
}

static long trees(void) {
    unsigned key = 1;
    long heights = 0;
    for (int round = 0; round < 20; round++) {
        struct node *tree = NULL;
        for (int count = 0; count < 20000; count++)
            insert(&tree, key = key * 1664525 + 1013904223);
        heights += cut_down(tree);
    }
    return heights;
}

int main(int argc, char **argv) {
    static const struct { const char *name; long (*run)(void); } exercises[] = {
        {"calls", calls}, {"sieve", sieve}, {"matrix", matrix}, {"trees", trees}};
    for (size_t index = 0; index < sizeof exercises / sizeof *exercises; index++)
        if (!strcmp(argv[argc - 1], exercises[index].name))
            printf("%ld\n", exercises[index].run());
    return 0;
}
