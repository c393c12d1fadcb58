add_executable(axle-bench
  Main.cpp Rows.cpp
  harness/Gpu.cpp harness/Measure.cpp harness/Output.cpp harness/PoolUse.cpp harness/Roster.cpp
  harness/Timer.cpp harness/TransferCost.cpp
  problems/Problem.cpp problems/Reference.cpp problems/Sorting.cpp problems/Vectors.cpp)
axle_add_kernels(axle-bench SOURCES
  harness/LaunchCost.cpp harness/LoopCost.cpp kernels/Elements.cpp kernels/Sorting.cpp
  kernels/Vectors.cpp problems/Buffer.cpp)
axle_add_kernels(axle-bench SOURCES kernels/FastMath.cpp FLAGS --fast-math)
target_link_libraries(axle-bench PRIVATE axle-cuda-header ${CMAKE_DL_LIBS})
target_compile_options(axle-bench PRIVATE -O2)

add_executable(axle-sweep harness/Gpu.cpp harness/Timer.cpp)
axle_add_kernels(axle-sweep SOURCES sweep/Main.cpp)
target_link_libraries(axle-sweep PRIVATE axle-runtime-headers)

# The whole programs run through the Python package, from these modules.
set(modules ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/programs)
file(MAKE_DIRECTORY ${modules})
add_custom_target(axle-bench-programs)
foreach(name Analytics Blocks Learning NpFlows NpNetworks NpOthers NpProducts NpSolvers NpStencils
             Products Science Sorts UnseenFolds UnseenTiles)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/programs/${name}.cpp)
  add_custom_command(OUTPUT ${modules}/${name}.axm
    COMMAND Axle::axlec --emit=module --arch=sm_90 -MD -MF ${name}.d ${source} -o ${modules}/${name}.axm
    DEPENDS ${source} Axle::axlec DEPFILE ${name}.d VERBATIM)
  target_sources(axle-bench-programs PRIVATE ${modules}/${name}.axm)
endforeach()
add_dependencies(axle-bench axle-bench-programs)

find_package(PkgConfig)
pkg_check_modules(heat_mpi IMPORTED_TARGET ompi-cxx)
if(heat_mpi_FOUND)
  add_executable(axle-bench-heat)
  axle_add_kernels(axle-bench-heat SOURCES heat/Heat.cpp)
  target_link_libraries(axle-bench-heat PRIVATE PkgConfig::heat_mpi)
  target_compile_options(axle-bench-heat PRIVATE -O2)
endif()

add_subdirectory(peers)

# One folder to copy to a machine that has a GPU and Python, but no LLVM.
set(folder ${PROJECT_BINARY_DIR}/gpu-bench)
set(gather_peers)
if(TARGET axle-bench-peers)
  set(gather_peers COMMAND ${CMAKE_STRIP} -o ${folder}/lib/libaxle-bench-peers.so
                           ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libaxle-bench-peers.so)
endif()
add_custom_target(axle-gpu-bench
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR} ${folder}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}/bin ${folder}/lib
  COMMAND ${CMAKE_STRIP} -o ${folder}/bin/axle-bench $<TARGET_FILE:axle-bench>
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${modules} ${folder}/bin/programs
  ${gather_peers}
  VERBATIM)
add_dependencies(axle-gpu-bench axle-bench)
if(TARGET axle-bench-peers)
  add_dependencies(axle-gpu-bench axle-bench-peers)
endif()
