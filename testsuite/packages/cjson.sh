# CMake, with many warnings as errors.
# source: cjson
# needs: cmake
cmake -B build -DCMAKE_BUILD_TYPE=Release
cmake --build build
ctest --test-dir build --output-on-failure
