# A hand-written configure script, and a shared library.
# source: zlib
./configure
make test
