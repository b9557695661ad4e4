# Autoconf with libtool, and a matcher built on computed gotos.
# source: libonig
# needs: autoconf automake libtool
autoreconf -fi
./configure --disable-static
make check
