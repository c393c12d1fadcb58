cmake_minimum_required(VERSION 3.21)
project(Consumer CXX)
find_package(Axle 0.1 REQUIRED)

add_compile_options(-Wall -Wextra -Wpedantic -Werror
  "$<$<CXX_COMPILER_ID:GNU>:-Wlogical-op;-fconcepts-diagnostics-depth=2;-fno-tree-pre;-time=times>")
add_compile_definitions(IN_FOLDER)
include_directories(.)

# CMake searches an imported target's headers last, wherever it stands.
add_library(Stale::headers INTERFACE IMPORTED)
target_include_directories(Stale::headers INTERFACE ${PROJECT_SOURCE_DIR}/stale)
add_library(settings INTERFACE)
target_include_directories(settings INTERFACE include)
target_compile_definitions(settings INTERFACE $<$<COMPILE_LANGUAGE:CXX>:TENS=3>
                                              "TEXT=\"a b\;c\"" "LIST=std::array<int,2>")
target_compile_options(settings INTERFACE "SHELL:-D ONES=1" -funsigned-char)
target_compile_features(settings INTERFACE cxx_std_23)

add_custom_command(OUTPUT made.h COMMAND sleep 0.5 COMMAND ${CMAKE_COMMAND} -E touch made.h)
add_library(parts STATIC made.h)
set_target_properties(parts PROPERTIES UNITY_BUILD ON)
target_include_directories(parts PRIVATE ${PROJECT_BINARY_DIR})
axle_add_kernels(parts SOURCES first/kernel.cpp FLAGS --arch=sm_75 --embed-ir)
add_subdirectory(second)
target_link_libraries(parts Stale::headers settings)
set_source_files_properties(first/kernel.cpp PROPERTIES COMPILE_DEFINITIONS THOUSANDS=${THOUSANDS})
string(APPEND CMAKE_CXX_FLAGS " -std=c++17 -D LATE")

# Each of these holds its own copy of the static runtime.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_library(maker SHARED)
axle_add_kernels(maker SOURCES maker.cpp FLAGS --arch=sm_75 --embed-ir)
add_library(taker SHARED taker.cpp)
target_link_libraries(taker PRIVATE Axle::runtime maker)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE parts taker maker)
