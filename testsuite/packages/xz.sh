# Autoconf with libtool, threads, inline assembly and intrinsics.
# source: xz-utils
./configure --disable-static --disable-nls --disable-doc
make check
