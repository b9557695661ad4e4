# Autoconf with gnulib and gnulib's own tests.
# source: sed
./configure
make check
