# needs: autoconf automake libtool cmake meson ninja-build make
# Autoconf with libtool, CMake and Meson each build a shared library and a program that uses it.
echo 'int answer(void) { static int value = 42; return value++; }' > answer.c
printf '#include <stdio.h>\nint answer(void);\nint main(void) { printf("%%d\\n", answer()); }\n' > main.c

cat > configure.ac <<'END'
AC_INIT([answer], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
LT_INIT
AC_CHECK_FUNCS([strdup no_such_function])
AC_CHECK_SIZEOF([long])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
cat > Makefile.am <<'END'
lib_LTLIBRARIES = libanswer.la
libanswer_la_SOURCES = answer.c
bin_PROGRAMS = main
main_LDADD = libanswer.la
END
autoreconf -i
./configure > log
for line in 'PIC... -fPIC' 'build shared libraries... yes' 'strdup... yes' 'no_such_function... no' 'size of long... 8'; do
    has "$line" cat log
done
make -s
[[ -e .libs/libanswer.so ]]
prints 42 ./main

cat > CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(answer C)
add_library(answer SHARED answer.c)
add_executable(main main.c)
set_target_properties(main PROPERTIES POSITION_INDEPENDENT_CODE ON C_STANDARD 11)
target_link_libraries(main answer)
END
has 'identification is GNU 12' cmake -B by-cmake -DCMAKE_BUILD_TYPE=RelWithDebInfo
cmake --build by-cmake
prints 42 by-cmake/main

cat > meson.build <<'END'
project('answer', 'c', default_options: ['warning_level=2', 'werror=true'])
executable('main', 'main.c', link_with: shared_library('answer', 'answer.c'))
END
has 'coinsc (gcc 12' meson setup by-meson
ninja -C by-meson
prints 42 by-meson/main
