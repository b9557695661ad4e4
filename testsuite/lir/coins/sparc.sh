# What COINS wrote for SPARC runs in the interpreter, with that machine's byte order and addresses.
here=$(dirname "$0")
for name in floats loops structs; do
    for level in -O0 -O2; do
        coinsc $level -coins:target=sparc --interpret "$here/../inputs/$name.sparc.lir" | cmp - "$here/$name.expected"
    done
done
fails 'an address on x86_64 has type I64' coinsc -coins:target=x86_64 --interpret "$here/../inputs/loops.sparc.lir"
