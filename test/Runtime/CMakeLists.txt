# add_runtime_test(<name> [source]...) builds the program runtime-<name>, with the checks of the
# execution tests. It may include the runtime's own headers.
function(add_runtime_test name)
  add_executable(runtime-${name} ${ARGN})
  target_include_directories(runtime-${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}
    ${PROJECT_SOURCE_DIR}/test/Execution)
  target_link_libraries(runtime-${name} PRIVATE execution-check axle-runtime-headers)
endfunction()

foreach(name arrays copies devices failures format overlap plans pool)
  add_runtime_test(${name} ${name}.cpp)
endforeach()
add_runtime_test(pool-tsan pool.cpp)
target_link_libraries(runtime-pool-tsan PRIVATE runtime-tsan)
foreach(name failures pool pool-tsan)
  add_dependencies(runtime-${name} execution-data)
endforeach()

add_runtime_test(launches)
axle_add_kernels(runtime-launches SOURCES launches.cpp FLAGS --embed-ir)
