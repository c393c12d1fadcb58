find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(llvm_tools_dirs ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
find_program(AXLE_LIT NAMES lit llvm-lit HINTS ${llvm_tools_dirs} REQUIRED)

add_subdirectory(Simulator)
add_subdirectory(Execution)
add_subdirectory(Runtime)
add_subdirectory(Driver)
add_subdirectory(Interop)
if(AXLE_INSTALL)
  set(installs ON)
endif()
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# Makes `target` depend on every program and shared library that `all` builds in or below
# `directory`.
function(depend_on_binaries target directory)
  get_directory_property(candidates DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(candidate IN LISTS candidates)
    get_target_property(type ${candidate} TYPE)
    get_target_property(excluded ${candidate} EXCLUDE_FROM_ALL)
    if(type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$" AND NOT excluded)
      add_dependencies(${target} ${candidate})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    depend_on_binaries(${target} ${child})
  endforeach()
endfunction()

add_custom_target(check-axle
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_lit.py
          ${AXLE_LIT} --succinct --verbose --no-progress-bar ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL VERBATIM)
depend_on_binaries(check-axle ${PROJECT_SOURCE_DIR})
