# Autoconf with libtool, atomic builtins and versioned symbols.
# source: jansson
# needs: autoconf automake libtool
autoreconf -fi
./configure --disable-static
make check
