/* Compresses five kinds of data at several levels and strategies, and inflates them again in small steps. */

#include "corpus.h"
#include "zlib.h"

enum { SIZE = 220000, STEP = 16384 };

static unsigned char packed[2 * SIZE], unpacked[SIZE + STEP];

static size_t pack(unsigned char *data, int level, int strategy, int window_bits) {
    z_stream stream = {.next_in = data, .avail_in = SIZE, .next_out = packed, .avail_out = sizeof packed};
    require(deflateInit2(&stream, level, Z_DEFLATED, window_bits, 8, strategy) == Z_OK, "deflateInit2");
    require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "deflate");
    deflateEnd(&stream);
    return stream.total_out;
}

static void unpack(size_t size, int window_bits) {
    z_stream stream = {.next_in = packed, .avail_in = size, .next_out = unpacked};
    int status = inflateInit2(&stream, window_bits);
    while (status == Z_OK) {
        stream.avail_out = STEP;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    require(status == Z_STREAM_END && stream.total_out == SIZE, "inflate");
    inflateEnd(&stream);
}

int main(int argc, char **argv) {
    enum { ZLIB = 15, GZIP = 31 };
    static const struct { int level, strategy, window_bits; } ways[] = {
        {1, Z_DEFAULT_STRATEGY, GZIP}, {3, Z_FILTERED, ZLIB}, {6, Z_DEFAULT_STRATEGY, GZIP}, {5, Z_RLE, ZLIB}};
    int rounds = argc > 1 ? atoi(argv[1]) : 1;
    for (int kind = 0; kind < CORPUS_KINDS; kind++) {
        unsigned char *data = make_corpus(kind, SIZE + rounds);
        for (int round = 0; round < rounds; round++) {
            for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
                size_t size = pack(data + round, ways[way].level, ways[way].strategy, ways[way].window_bits);
                for (int again = 0; again < 3; again++)
                    unpack(size, ways[way].window_bits);
                require(!memcmp(data + round, unpacked, SIZE), "the round trip");
                printf("%s %zu: %zu bytes, %08lx\n", corpus_names[kind], way, size, crc32(0, packed, size));
            }
        }
        free(data);
    }
    return 0;
}
