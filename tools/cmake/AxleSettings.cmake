# Tells axlec how CMake compiles a source, as the text of a file for --cmake-settings. Each line is
# a key and a value; lib/Driver/CMakeSettings.cpp reads them. The lines hold generator expressions.

# The include folders that CMake takes for the system's, and searches last. No generator expression
# gives those of imported targets.
function(_axle_system_includes target result)
  set(folders ${CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES}
              "$<TARGET_PROPERTY:${target},SYSTEM_INCLUDE_DIRECTORIES>"
              "$<TARGET_PROPERTY:${target},INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>")
  get_property(refuses_imported TARGET ${target} PROPERTY NO_SYSTEM_FROM_IMPORTED)
  get_property(pending TARGET ${target} PROPERTY LINK_LIBRARIES)
  set(seen "")
  while(NOT "${pending}" STREQUAL "")
    list(POP_FRONT pending library)
    string(REGEX REPLACE "^\\$<BUILD_INTERFACE:([^<>]*)>$" "\\1" library "${library}")
    if(NOT TARGET "${library}" OR library IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${library})
    foreach(property IMPORTED IMPORTED_NO_SYSTEM INTERFACE_LINK_LIBRARIES SYSTEM)
      get_property(${property} TARGET ${library} PROPERTY ${property})
    endforeach()
    list(APPEND pending ${INTERFACE_LINK_LIBRARIES})
    if(CMAKE_VERSION VERSION_LESS 3.25)
      set(SYSTEM ${IMPORTED})
    endif()
    if(SYSTEM AND NOT (IMPORTED AND (refuses_imported OR IMPORTED_NO_SYSTEM)))
      list(APPEND folders "$<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>")
    endif()
  endwhile()
  set(${result} "${folders}" PARENT_SCOPE)
endfunction()

# The -std= that the target ends up with.
function(_axle_standard target result)
  set(standard "$<TARGET_PROPERTY:${target},CXX_STANDARD>")
  set(features "$<TARGET_PROPERTY:${target},COMPILE_FEATURES>")
  set(level 20)
  foreach(later 23 26)
    set(is_default "$<STREQUAL:${standard}/${CMAKE_CXX_STANDARD_DEFAULT},/${later}>")
    set(is_asked "$<STREQUAL:${standard},${later}>,$<IN_LIST:cxx_std_${later},${features}>")
    set(level "$<IF:$<OR:${is_asked},${is_default}>,${later},${level}>")
  endforeach()
  set(extensions "$<TARGET_PROPERTY:${target},CXX_EXTENSIONS>")
  set(dialect "$<IF:$<OR:$<STREQUAL:${extensions},>,$<BOOL:${extensions}>>,gnu,c>")
  set(${result} "-std=${dialect}++${level}" PARENT_SCOPE)
endfunction()

# CMAKE_CXX_FLAGS, and those of the configuration.
function(_axle_project_flags result)
  set(flags "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS}")
  set(configs ${CMAKE_CONFIGURATION_TYPES} ${CMAKE_BUILD_TYPE})
  list(REMOVE_DUPLICATES configs)
  foreach(config IN LISTS configs)
    string(TOUPPER ${config} upper)
    string(REPLACE ">" "$<ANGLE-R>" config_flags "${CMAKE_CXX_FLAGS_${upper}}")
    string(APPEND flags "$<$<CONFIG:${config}>: ${config_flags}>")
  endforeach()
  string(REPLACE "\n" " " flags "${flags}")
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# The macro that CMake defines in a library that exports symbols.
function(_axle_export_macro target result)
  foreach(property TYPE ENABLE_EXPORTS DEFINE_SYMBOL)
    get_target_property(${property} ${target} ${property})
  endforeach()
  if(NOT (TYPE MATCHES "^(SHARED|MODULE)" OR (TYPE STREQUAL "EXECUTABLE" AND ENABLE_EXPORTS)))
    set(DEFINE_SYMBOL "")
  elseif(DEFINE_SYMBOL MATCHES "-NOTFOUND$")
    string(MAKE_C_IDENTIFIER ${target}_EXPORTS DEFINE_SYMBOL)
  endif()
  set(${result} "${DEFINE_SYMBOL}" PARENT_SCOPE)
endfunction()

# The headers that target_precompile_headers puts before a source.
function(_axle_forced_headers target source result)
  get_property(is_disabled TARGET ${target} PROPERTY DISABLE_PRECOMPILE_HEADERS)
  get_property(is_skipped SOURCE "${source}" PROPERTY SKIP_PRECOMPILE_HEADERS)
  get_property(owner TARGET ${target} PROPERTY PRECOMPILE_HEADERS_REUSE_FROM)
  if(NOT owner)
    set(owner ${target})
  endif()
  set(${result} "$<TARGET_PROPERTY:${owner},PRECOMPILE_HEADERS>" PARENT_SCOPE)
  if(is_disabled OR is_skipped)
    set(${result} "" PARENT_SCOPE)
  endif()
endfunction()

# Where order matters, it is that of CMake's command line.
function(_axle_settings target source axlec_flags result)
  foreach(property COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    get_property(source_${property} SOURCE "${source}" PROPERTY ${property})
  endforeach()
  get_property(target_flags TARGET ${target} PROPERTY COMPILE_FLAGS)
  _axle_system_includes(${target} system)
  _axle_export_macro(${target} export_macro)
  _axle_project_flags(project_flags)
  _axle_standard(${target} standard)
  _axle_forced_headers(${target} "${source}" headers)
  set(directory "${CMAKE_CURRENT_BINARY_DIR}") # where the host compiler runs
  if(CMAKE_GENERATOR MATCHES "Ninja")
    set(directory "${CMAKE_BINARY_DIR}")
  endif()
  set(current "")
  if(CMAKE_INCLUDE_CURRENT_DIR)
    set(current "${CMAKE_CURRENT_BINARY_DIR};${CMAKE_CURRENT_SOURCE_DIR}")
  endif()

  set(${result} "directory ${directory}
compiler ${CMAKE_CXX_COMPILER}
sysroot ${CMAKE_SYSROOT};${CMAKE_SYSROOT_COMPILE}
system ${system}
implicit ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES}
define ${export_macro};$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>
define ${source_COMPILE_DEFINITIONS}
include ${source_INCLUDE_DIRECTORIES};${current}
include $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>;${CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES}
shell ${project_flags}
option ${standard}
shell ${target_flags}
option $<TARGET_PROPERTY:${target},COMPILE_OPTIONS>
header ${headers}
shell ${source_COMPILE_FLAGS}
option ${source_COMPILE_OPTIONS}
axlec ${axlec_flags}
" PARENT_SCOPE)
endfunction()
