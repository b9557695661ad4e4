/* Compresses five kinds of data with small and large blocks, and expands them with both of the decoders. */

#include "bzlib.h"
#include "corpus.h"

enum { SIZE = 300000 };

static char packed[2 * SIZE], unpacked[SIZE];

int main(int argc, char **argv) {
    int rounds = argc > 1 ? atoi(argv[1]) : 1;
    for (int kind = 0; kind < CORPUS_KINDS; kind++) {
        char *data = (char *)make_corpus(kind, SIZE + rounds);
        for (int round = 0; round < rounds; round++) {
            unsigned size = sizeof packed, length = sizeof unpacked, hash = 0;
            int block_size = (round + kind) % 2 ? 1 : 9, saves_memory = (round + kind) % 5 == 0;
            require(BZ2_bzBuffToBuffCompress(packed, &size, data + round, SIZE, block_size, 0, 0) == BZ_OK, "compress");
            require(BZ2_bzBuffToBuffDecompress(unpacked, &length, packed, size, saves_memory, 0) == BZ_OK, "expand");
            require(length == SIZE && !memcmp(data + round, unpacked, SIZE), "the round trip");
            for (unsigned index = 0; index < size; index++)
                hash = hash * 31 + (unsigned char)packed[index];
            printf("%s %d: %u bytes, %08x\n", corpus_names[kind], block_size, size, hash);
        }
        free(data);
    }
    return 0;
}
