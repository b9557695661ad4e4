# Autoconf with gnulib, which leans on gcc's extensions.
# source: gzip
# needs: less
./configure
make check
