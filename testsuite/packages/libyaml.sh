# Autoconf with libtool, and a shared library.
# source: libyaml
# needs: autoconf automake libtool
autoreconf -fi
./configure --disable-static
make check
