// run: -E -P
// has: 65,66,10
// then: [65]
// then: empty
// then: 1 2 0 0
#embed "inputs/bytes.txt"
#embed "inputs/bytes.txt" limit(2 - 1) prefix([) __suffix__(])
#embed "inputs/bytes.txt" limit(0) prefix(never) if_empty(empty)
__has_embed("inputs/bytes.txt") __has_embed("inputs/bytes.txt" limit(0)) __has_embed("none") __has_embed("embed.c" x::y)
