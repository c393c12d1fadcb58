# Makes AXLE_PREBUILT_COMPILER the target Axle::axlec. The code that axlec writes suits only the
# headers and the runtime of its own version, which must be AXLE_VERSION.

function(_axle_import_compiler)
  execute_process(COMMAND "${AXLE_PREBUILT_COMPILER}" --version
                  OUTPUT_VARIABLE answer ERROR_VARIABLE answer RESULT_VARIABLE status)
  string(FIND "${answer}" "axlec ${AXLE_VERSION} " position)
  if(NOT position EQUAL 0 OR NOT IS_ABSOLUTE "${AXLE_PREBUILT_COMPILER}")
    if(NOT answer)
      set(answer "${status}")
    endif()
    message(FATAL_ERROR " AXLE_PREBUILT_COMPILER must be the full path of axlec ${AXLE_VERSION}.\n"
                        " '${AXLE_PREBUILT_COMPILER} --version' gives: ${answer}")
  endif()
  add_executable(Axle::axlec IMPORTED GLOBAL)
  set_target_properties(Axle::axlec PROPERTIES IMPORTED_LOCATION "${AXLE_PREBUILT_COMPILER}")
endfunction()

if(NOT TARGET Axle::axlec)
  _axle_import_compiler()
endif()
