# axle_add_kernels(<target> SOURCES <file>... [FLAGS <axlec flag>...])
#
# Adds sources that define kernels to a target, and links it to Axle::runtime. Each source goes
# through `axlec --emit=cpp`, and the target compiles the result in its place. Call this in the
# folder that defines the target or in one below, and do not list these sources anywhere else.
function(axle_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: axle_add_kernels(<target> SOURCES <file>... [FLAGS <flag>...])")
  elseif(NOT TARGET ${target})
    message(FATAL_ERROR "axle_add_kernels: there is no target '${target}'; define it first")
  endif()
  foreach(property TYPE IMPORTED ALIASED_TARGET)
    get_target_property(${property} ${target} ${property})
  endforeach()
  if(TYPE MATCHES "^(INTERFACE_LIBRARY|UTILITY)$" OR IMPORTED OR ALIASED_TARGET)
    message(FATAL_ERROR "axle_add_kernels: '${target}' compiles no sources")
  endif()

  _axle_compile_kernels(${target} "${arg_SOURCES}" "${arg_FLAGS}")
  target_compile_features(${target} PRIVATE cxx_std_20)
  # Unlike target_link_libraries, this suits callers of both its plain and its keyword form.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Axle::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Axle::runtime)
endfunction()

# Notes the sources. Their rules wait for the end of the target's folder, since CMAKE_CXX_FLAGS and
# the sources' properties may change until then.
function(_axle_compile_kernels target sources flags)
  get_target_property(home ${target} SOURCE_DIR)
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}")
  while(folder AND NOT folder STREQUAL home)
    get_directory_property(folder DIRECTORY "${folder}" PARENT_DIRECTORY)
  endwhile()
  if(NOT folder)
    message(FATAL_ERROR "axle_add_kernels: call it in '${home}', which defines '${target}'")
  endif()
  if(AXLE_CUDA_PATH)
    list(PREPEND flags "--cuda-path=${AXLE_CUDA_PATH}")
  endif()

  get_property(known TARGET ${target} PROPERTY _AXLE_SOURCES)
  if(NOT known)
    cmake_language(EVAL CODE
      "cmake_language(DEFER DIRECTORY \"\${home}\" CALL _axle_add_rules ${target})")
  endif()
  foreach(source IN LISTS sources)
    if(source MATCHES "\\$<")
      message(FATAL_ERROR "axle_add_kernels: a source cannot be a generator expression: ${source}")
    endif()
    _axle_locate("${source}" source)
    if(source IN_LIST known)
      message(FATAL_ERROR "axle_add_kernels: '${target}' already has ${source}")
    endif()
    list(APPEND known "${source}")
    string(MD5 key "${source}")
    set_property(TARGET ${target} PROPERTY _AXLE_FLAGS_${key} "${flags}")
  endforeach()
  set_property(TARGET ${target} PROPERTY _AXLE_SOURCES "${known}")
endfunction()

# As elsewhere in CMake, a relative path may also name a generated file.
function(_axle_locate path result)
  if(NOT EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${path}")
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  cmake_path(ABSOLUTE_PATH path NORMALIZE)
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

function(_axle_add_rules target)
  if(NOT TARGET Axle::axlec)
    message(FATAL_ERROR "axle_add_kernels: find Axle in the folder that defines '${target}'")
  endif()
  get_property(sources TARGET ${target} PROPERTY _AXLE_SOURCES)
  _axle_generated_headers(${target} "${sources}" headers)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.axle")
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(multi_config)
    string(APPEND folder "/$<CONFIG>")
  endif()

  foreach(source IN LISTS sources)
    get_property(is_generated SOURCE "${source}" PROPERTY GENERATED)
    cmake_path(GET source FILENAME name)
    if(NOT EXISTS "${source}" AND NOT is_generated)
      message(FATAL_ERROR "axle_add_kernels: cannot find '${name}', a source of '${target}'")
    endif()
    # Two sources may have one name in different folders.
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE relative)
    string(MD5 hash "${relative}")
    string(SUBSTRING ${hash} 0 8 hash)
    cmake_path(GET source STEM LAST_ONLY stem)
    string(MAKE_C_IDENTIFIER "${stem}" stem)
    set(generated "${folder}/${stem}.${hash}.cpp")
    set(settings "${folder}/${stem}.${hash}.settings")

    string(MD5 key "${source}")
    get_property(flags TARGET ${target} PROPERTY _AXLE_FLAGS_${key})
    _axle_settings(${target} "${source}" "${flags}" text)
    # Unlike a command, this file knows $<COMPILE_LANGUAGE>. It is touched only when it changes.
    file(GENERATE OUTPUT "${settings}" CONTENT "${text}" CONDITION $<COMPILE_LANGUAGE:CXX>
         TARGET ${target})
    get_property(depends SOURCE "${source}" PROPERTY OBJECT_DEPENDS)
    add_custom_command(
      OUTPUT "${generated}"
      COMMAND Axle::axlec --emit=cpp "--cmake-settings=${settings}"
              -MD -MF "${generated}.d" "${source}" -o "${generated}"
      DEPENDS "${source}" "${settings}" Axle::axlec ${headers} ${depends}
      DEPFILE "${generated}.d"
      COMMENT "Compiling the kernels in ${relative}"
      VERBATIM)
    target_sources(${target} PRIVATE "${generated}")
    _axle_copy_source_properties("${source}" "${generated}")
    _axle_list_for_editors(${target} "${source}" "${settings}")
  endforeach()
endfunction()

# The target's generated headers, which must exist before axlec runs.
function(_axle_generated_headers target kernel_sources result)
  set(headers "")
  get_property(listed TARGET ${target} PROPERTY SOURCES)
  list(FILTER listed EXCLUDE REGEX "[<>]")
  foreach(file IN LISTS listed)
    _axle_locate("${file}" path)
    get_property(is_generated SOURCE "${path}" PROPERTY GENERATED)
    if(path IN_LIST kernel_sources)
      message(FATAL_ERROR "axle_add_kernels: '${file}' is also a plain source of '${target}'; "
                          "list it only in axle_add_kernels")
    elseif(is_generated AND NOT path MATCHES "\\.(c|cc|cpp|cxx|cu|o)$")
      list(APPEND headers "${path}")
    endif()
  endforeach()
  set(${result} "${headers}" PARENT_SCOPE)
endfunction()

function(_axle_copy_source_properties source generated)
  # Source properties take no generator expression in a file's name.
  set(files "")
  if(generated MATCHES "\\$<CONFIG>")
    foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES)
      string(REPLACE "$<CONFIG>" ${config} file "${generated}")
      list(APPEND files "${file}")
    endforeach()
  else()
    set(files "${generated}")
  endif()
  foreach(property COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS INCLUDE_DIRECTORIES
                   SKIP_PRECOMPILE_HEADERS)
    get_property(value SOURCE "${source}" PROPERTY ${property})
    if(NOT "${value}" STREQUAL "")
      set_property(SOURCE ${files} PROPERTY ${property} "${value}")
    endif()
  endforeach()
  # Any two generated files define the same names.
  set_property(SOURCE ${files} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# compile_commands.json lists only what a target compiles, so the source gets a target that is never
# built. clangd then has its flags, and `axlec -p` finds the settings through the definition.
function(_axle_list_for_editors target source settings)
  get_target_property(is_exported ${target} EXPORT_COMPILE_COMMANDS)
  get_property(listed GLOBAL PROPERTY _AXLE_LISTED_SOURCES)
  if(NOT is_exported OR source IN_LIST listed)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY _AXLE_LISTED_SOURCES "${source}")

  cmake_path(GET settings STEM LAST_ONLY name)
  set(twin ${target}.axle.${name})
  add_library(${twin} OBJECT EXCLUDE_FROM_ALL "${source}")
  foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET ${twin} PROPERTY ${property} "$<TARGET_PROPERTY:${target},${property}>")
  endforeach()
  foreach(property COMPILE_FLAGS CXX_EXTENSIONS CXX_STANDARD EXPORT_COMPILE_COMMANDS)
    get_property(value TARGET ${target} PROPERTY ${property})
    set_property(TARGET ${twin} PROPERTY ${property} ${value})
  endforeach()
  _axle_system_includes(${target} system)
  target_include_directories(${twin} SYSTEM PRIVATE ${system})
  set_target_properties(${twin} PROPERTIES UNITY_BUILD OFF CXX_SCAN_FOR_MODULES OFF)
  target_compile_definitions(${twin} PRIVATE "__AXLE_SETTINGS__=\"${settings}\"")
  # Compilers warn of more in a main file than in an included one, which this is in the build.
  target_compile_options(${twin} PRIVATE -Wno-error)
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/AxleSettings.cmake")
