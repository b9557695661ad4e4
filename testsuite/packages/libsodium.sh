# Autoconf with many probes for instruction sets, 128-bit arithmetic and assembly files.
# source: libsodium
# needs: autoconf automake libtool
autoreconf -fi
./configure --disable-static
make check
