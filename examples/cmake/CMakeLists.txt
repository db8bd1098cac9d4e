# A program with a kernel of its own, and one with tensors. With clstats installed under PREFIX:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/density density.cl && build/slope
cmake_minimum_required(VERSION 3.20)
project(examples LANGUAGES CXX)

find_package(clstats 0.1 REQUIRED)

add_executable(density main.cpp)
target_link_libraries(density PRIVATE clstats::clstats)

add_executable(slope slope.cpp)
target_link_libraries(slope PRIVATE clstats::clstats)
