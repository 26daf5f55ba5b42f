cmake_minimum_required(VERSION 3.13)
project(profiler C CXX)

find_package(tidstore 0.1 REQUIRED)

add_executable(profiler profiler.cpp)
target_link_libraries(profiler tidstore::tidstore)

add_executable(profiler-c profiler.c)
target_link_libraries(profiler-c tidstore::static)
