# The package as a wheel holds it, and in <build>/python as links to the checkout.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind 3.1 CONFIG REQUIRED)
find_path(AXLE_DLPACK_INCLUDE_DIR dlpack/dlpack.h PATH_SUFFIXES tvm_ffi/include REQUIRED)

# With nanobind's own code in a package apart, one binary serves Python 3.10 and later.
nanobind_add_module(axle-python NOMINSIZE NB_SUPPRESS_WARNINGS BACKEND_MODULE nanobind_backend
                    BACKEND_PYPI nanobind_backend
                    native/Arrays.cpp native/Bindings.cpp native/Call.cpp)
target_include_directories(axle-python SYSTEM PRIVATE ${AXLE_DLPACK_INCLUDE_DIR})
target_compile_definitions(axle-python PRIVATE AXLE_VERSION="${AXLE_VERSION}")
target_compile_options(axle-python PRIVATE -O2)
target_link_libraries(axle-python PRIVATE axle-runtime)
# Another extension may hold another release of the runtime.
target_link_options(axle-python PRIVATE LINKER:--exclude-libs,ALL)

set(package ${PROJECT_BINARY_DIR}/python/axle)
set_target_properties(axle-python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  set(tools axle/_toolchain)
  install(TARGETS axle-python DESTINATION axle)
  install(TARGETS axlec DESTINATION ${tools}/bin)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/axle DESTINATION ${tools}/lib/axle/include)
  install(DIRECTORY ${axle_clang_resources}/include DESTINATION ${tools}/lib/clang/22
          REGEX "/(arm|riscv|hexagon|hvx|altivec|opencl|ppc|vec|vel|wasm|lasx|lsx)[^/]*$" EXCLUDE)
  return()
endif()

file(MAKE_DIRECTORY ${package}/_toolchain/bin ${package}/_toolchain/lib/axle)
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/axlec ${package}/_toolchain/bin/axlec SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${package}/_toolchain/lib/axle/include SYMBOLIC)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/axle axle/*.*)
foreach(name IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/axle/${name} ${package}/${name} SYMBOLIC)
endforeach()
