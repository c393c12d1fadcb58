# axle_compiler_library(<target> SOURCES ... [LINK ...] [PRECOMPILE ...])
#
# A part of the compiler. Parsing LLVM's headers is most of the build's time, so all parts share one
# precompiled header, unless PRECOMPILE lists headers for one of their own.
function(axle_compiler_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK;PRECOMPILE")
  add_library(${target} STATIC ${arg_SOURCES})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${target} PUBLIC axle-llvm ${arg_LINK})
  if(arg_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE ${arg_PRECOMPILE})
  else()
    target_precompile_headers(${target} REUSE_FROM axle-ir)
  endif()
endfunction()
