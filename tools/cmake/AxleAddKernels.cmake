# axle_add_kernels(<target> SOURCES <file>... [FLAGS <axlec flag>...])
#
# Adds sources that define kernels to a target, and links it to Axle::runtime. Each source goes
# through `axlec --emit=cpp`, and the target compiles the result in its place. Call this in the
# folder that defines the target, and do not list these sources anywhere else.
function(axle_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS")
  if(NOT TARGET ${target} OR NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: axle_add_kernels(<target> SOURCES <file>... [FLAGS <flag>...])")
  endif()

  _axle_parsing_flags(${target} flags)
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM LAST_ONLY stem)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE relative)
    # Two sources may have one name in different folders.
    string(MD5 hash "${relative}")
    string(SUBSTRING ${hash} 0 8 hash)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.axle")
    if(multi_config)
      string(APPEND folder "/$<CONFIG>")
    endif()
    set(generated "${folder}/${stem}.${hash}.cpp")
    add_custom_command(
      OUTPUT "${generated}"
      COMMAND ${CMAKE_COMMAND} -E make_directory "${folder}"
      COMMAND Axle::axlec --emit=cpp "${flags}" ${arg_FLAGS}
              -MD -MF "${generated}.d" "${source}" -o "${generated}"
      DEPENDS "${source}" Axle::axlec
      DEPFILE "${generated}.d"
      COMMENT "Compiling the kernels in ${relative}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${generated}")
  endforeach()

  target_compile_features(${target} PRIVATE cxx_std_20)
  if(target STREQUAL "axle-runtime") # it has kernels of its own
    return()
  endif()
  # Unlike target_link_libraries, this suits callers of both its plain and its keyword form.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Axle::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Axle::runtime)
endfunction()

# The target's flags that change what its sources mean or ask for line info, as generator
# expressions.
function(_axle_parsing_flags target result)
  set(meaningful "^-([DUI].|f(un)?signed-char|fshort-|fpack-struct|stdlib=")
  string(APPEND meaningful "|g([0-3]|gdb|dwarf|line-tables-only|$)|f(file|debug)-prefix-map=)")
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS}")
  list(FILTER flags INCLUDE REGEX "${meaningful}")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER ${config} upper)
    separate_arguments(config_flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS_${upper}}")
    list(FILTER config_flags INCLUDE REGEX "${meaningful}")
    list(TRANSFORM config_flags REPLACE ".+" "$<$<CONFIG:${config}>:\\0>")
    list(APPEND flags ${config_flags})
  endforeach()

  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(includes "$<FILTER:$<REMOVE_DUPLICATES:${includes}>,EXCLUDE,^(/usr/include)?$>")
  set(definitions "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,INCLUDE,.>")
  set(standard "$<TARGET_PROPERTY:${target},CXX_STANDARD>")
  set(features "$<TARGET_PROPERTY:${target},COMPILE_FEATURES>")
  set(is_23 "$<OR:$<STREQUAL:${standard},23>,$<IN_LIST:cxx_std_23,${features}>>")
  set(is_26 "$<OR:$<STREQUAL:${standard},26>,$<IN_LIST:cxx_std_26,${features}>>")
  set(extensions "$<TARGET_PROPERTY:${target},CXX_EXTENSIONS>")
  set(dialect "$<IF:$<OR:$<STREQUAL:${extensions},>,$<BOOL:${extensions}>>,gnu,c>")
  list(APPEND flags
       "-std=${dialect}++$<IF:${is_26},26,$<IF:${is_23},23,20>>"
       "$<$<BOOL:${includes}>:-I$<JOIN:${includes},$<SEMICOLON>-I>>"
       "$<$<NOT:$<STREQUAL:${definitions},>>:-D$<JOIN:${definitions},$<SEMICOLON>-D>>"
       "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,INCLUDE,${meaningful}>")
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()
