# Autoconf with libtool, and a large interpreter loop.
# source: pcre2
./configure --disable-static
make check
