# A large program, with its tests of the basics, the index, the working tree and diffs.
# source: git
# needs: zlib1g-dev perl
make NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_OPENSSL=1 NO_TCLTK=1 NO_PYTHON=1 CC="$CC"
cd t
prove --exec sh t00[0-6]*.sh t1[1-4]*.sh t2[0-2]*.sh t40*.sh
