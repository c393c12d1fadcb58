# Finds the libraries of LLVM and Clang. Defines the interface targets axle-llvm and
# axle-clang, and `axle_clang_resources`, the folder that holds Clang's own headers.

function(axle_require found what)
  if(NOT found)
    message(FATAL_ERROR " Axle cannot find ${what}. Get LLVM and Clang 22 with one of\n"
      "   apt install llvm-22-dev libclang-22-dev libclang-cpp22-dev zlib1g-dev libzstd-dev\n"
      "   conda install -c conda-forge llvmdev=22.1 clangdev=22.1 zlib zstd libxml2-devel\n"
      " and name an unusual prefix in CMAKE_PREFIX_PATH. Or name an axlec that is already built\n"
      " in AXLE_PREBUILT_COMPILER.")
  endif()
endfunction()

if(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "A cross build cannot run the axlec that it builds. Set "
                      "AXLE_PREBUILT_COMPILER to one for this machine.")
endif()

find_package(LLVM 22.1 QUIET CONFIG HINTS /usr/lib/llvm-22)
axle_require("${LLVM_FOUND}" "LLVM 22.1")
if(NOT TARGET LLVM)
  axle_require(FALSE "LLVM's shared library in ${LLVM_LIBRARY_DIR}")
endif()

find_library(AXLE_CLANG_LIBRARY NAMES clang-cpp libclang-cpp.so.22.1
             HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)
axle_require("${AXLE_CLANG_LIBRARY}" "libclang-cpp in ${LLVM_LIBRARY_DIR}")
find_file(axle_clang_header clang/Basic/Version.h NO_DEFAULT_PATH NO_CACHE
          HINTS ${LLVM_INCLUDE_DIRS})
axle_require("${axle_clang_header}" "Clang's headers in ${LLVM_INCLUDE_DIRS}")
find_path(axle_clang_resources include/stddef.h NO_DEFAULT_PATH NO_CACHE
          HINTS ${LLVM_LIBRARY_DIR} ${LLVM_INSTALL_PREFIX}/lib PATH_SUFFIXES clang/22)
axle_require("${axle_clang_resources}" "Clang's resource directory in ${LLVM_LIBRARY_DIR}")

add_library(axle-llvm INTERFACE)
target_include_directories(axle-llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
add_library(axle-clang INTERFACE)
target_link_libraries(axle-llvm INTERFACE Threads::Threads)
target_link_libraries(axle-clang INTERFACE axle-llvm)
if(NOT AXLE_STATIC_LLVM)
  target_link_libraries(axle-llvm INTERFACE LLVM)
  target_link_libraries(axle-clang INTERFACE ${AXLE_CLANG_LIBRARY})
  return()
endif()

# The archives' own CMake targets ask for libraries that axlec never reaches. The linker takes what
# it needs from all of them.
file(GLOB archives ${LLVM_LIBRARY_DIR}/libclang[A-Z]*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
axle_require("${archives}" "LLVM's archives in ${LLVM_LIBRARY_DIR}")
target_link_libraries(axle-llvm INTERFACE
  -Wl,--start-group ${archives} -Wl,--end-group -l:libz.a -l:libzstd.a ${CMAKE_DL_LIBS})
target_link_options(axle-llvm INTERFACE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
