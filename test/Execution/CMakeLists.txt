find_package(Threads REQUIRED)

add_library(execution-check STATIC Check.cpp)
target_link_libraries(execution-check PUBLIC Axle::runtime axle-cuda-header Threads::Threads)

# add_execution_test(<name> <source> [axlec's flags]) builds the program execution-<name>.
function(add_execution_test name source)
  add_executable(execution-${name})
  axle_add_kernels(execution-${name} SOURCES ${source} FLAGS --embed-ir ${ARGN})
  target_link_libraries(execution-${name} PRIVATE execution-check)
endfunction()

set(programs arguments elementwise functions fusion huge math nist operators reductions scans views)
foreach(name IN LISTS programs)
  add_execution_test(${name} ${name}.cpp)
endforeach()

foreach(part Lines Reductions Scans Shapes Variants Views)
  string(TOLOWER axes-${part} name)
  add_execution_test(${name} Axes${part}.cpp)
  list(APPEND programs ${name})
endforeach()

foreach(name complex exact half overflow philox random rules statistics)
  add_execution_test(${name} ${name}.cpp)
  list(APPEND programs ${name})
endforeach()

add_execution_test(special-values SpecialValues.cpp)
list(APPEND programs special-values)

add_execution_test(indexed indexed.cpp --check-bounds)
list(APPEND programs indexed)

foreach(name Arithmetic Branches Groups Lanes Lengths Picks Pieces Ranks Regressions Sorts Sweeps)
  string(TOLOWER ${name} lower)
  add_execution_test(${lower} ${name}.cpp)
  list(APPEND programs ${lower})
endforeach()

add_execution_test(lambdas Lambdas.cpp)
axle_add_kernels(execution-lambdas SOURCES Inputs/OtherLambdas.cpp FLAGS --embed-ir)
list(APPEND programs lambdas)

add_execution_test(contractions Contractions.cpp
  --tune=LeastLargeTiles=1 --tune=LeastWideTiles=3 --tune=LeastWideTensorTiles=4
  --tune=WantedSmallTiles=256)
add_execution_test(stencils Stencils.cpp --tune=LeastStencilBlocks=1)
add_execution_test(stencils-small-tiles Stencils.cpp --small-tiles)
add_execution_test(padding Padding.cpp --tune=LeastStencilBlocks=1)
list(APPEND programs contractions padding stencils stencils-small-tiles)

# Small tiles reach every level of the scan's tree with few elements.
foreach(name fusion operators reductions scans)
  add_execution_test(${name}-small-tiles ${name}.cpp --small-tiles)
  list(APPEND programs ${name}-small-tiles)
endforeach()
add_execution_test(axes-variants-small-tiles AxesVariants.cpp --small-tiles)
add_execution_test(ranks-small-tiles Ranks.cpp --small-tiles)
add_execution_test(sorts-small-tiles Sorts.cpp --small-tiles)
list(APPEND programs axes-variants-small-tiles ranks-small-tiles sorts-small-tiles)

include(Runtime.cmake)

add_execution_test(sabotage sabotage.cpp)
foreach(fault drop-barrier swap-scan-operands)
  add_execution_test(sabotage-${fault} sabotage.cpp --sabotage=${fault})
endforeach()

# One folder to copy to a machine that has a GPU, but neither LLVM nor lit.
set(folder ${PROJECT_BINARY_DIR}/gpu-tests)
set(strip_commands)
list(TRANSFORM programs PREPEND execution-)
foreach(program IN LISTS programs)
  list(APPEND strip_commands COMMAND ${CMAKE_STRIP} -o ${folder}/${program} $<TARGET_FILE:${program}>)
endforeach()
add_custom_target(axle-gpu-tests
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${folder}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${data} ${folder}/test-data
  ${strip_commands}
  VERBATIM)
add_dependencies(axle-gpu-tests ${programs})
