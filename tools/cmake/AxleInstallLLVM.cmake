# How the installed axlec finds LLVM: where it was at build time, or as a copy in `private_dir`.

# tools/setup.sh puts conda's LLVM in the build folder, which an installed axlec must outlive.
cmake_path(IS_PREFIX CMAKE_BINARY_DIR ${LLVM_LIBRARY_DIR} NORMALIZE in_build)
cmake_path(IS_PREFIX CMAKE_SOURCE_DIR ${LLVM_LIBRARY_DIR} NORMALIZE in_source)
if(in_build OR in_source)
  set(short_lived ON)
else()
  set(short_lived OFF)
endif()
option(AXLE_INSTALL_LLVM "Install a copy of LLVM's and Clang's libraries for axlec" ${short_lived})

# To leave room for another path, CMake would add empty entries, which mean the current folder.
set_target_properties(axlec PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
if(NOT AXLE_INSTALL_LLVM)
  # The second serves a prefix that is itself a conda environment.
  set_property(TARGET axlec APPEND PROPERTY INSTALL_RPATH ${LLVM_LIBRARY_DIR} $ORIGIN/${to_lib})
  return()
endif()

# The folder is named lib because LLVM's libraries look for each other in $ORIGIN/../lib.
set_property(TARGET axlec APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_lib}/axle/lib
                                                        ${LLVM_LIBRARY_DIR})
install(DIRECTORY ${axle_clang_resources}/include/ DESTINATION ${private_dir}/lib/clang/22/include)

# LLVM and Clang, and whatever they need that is not the system's.
if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()
install(RUNTIME_DEPENDENCY_SET axlec-libraries
        POST_INCLUDE_REGEXES "/lib(LLVM|clang-cpp)[^/]*$"
        POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/"
        DESTINATION ${private_dir}/lib)
