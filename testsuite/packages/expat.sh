# CMake, and C++ code that calls ours.
# source: expat
# needs: cmake g++
cmake -S expat -B build -DCMAKE_BUILD_TYPE=Release -DEXPAT_BUILD_DOCS=OFF
cmake --build build
ctest --test-dir build --output-on-failure
