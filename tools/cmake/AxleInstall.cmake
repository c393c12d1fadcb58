# What `cmake --install` and CPack put in a prefix. Each file finds the others by relative paths, so
# the prefix can be moved.

include(CMakePackageConfigHelpers)
set(staged ${PROJECT_BINARY_DIR}/package)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Axle)
# Files for axlec alone. lib/Driver/Installation.cpp knows this folder's layout.
set(private_dir ${CMAKE_INSTALL_LIBDIR}/axle)

install(DIRECTORY include/axle TYPE INCLUDE)

install(TARGETS axle-runtime axle-shared-runtime EXPORT AxleRuntime
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT AxleRuntime NAMESPACE Axle:: DESTINATION ${package_dir})

set(doc_dir ${CMAKE_INSTALL_DATAROOTDIR}/doc/axle) # CMAKE_INSTALL_DOCDIR may be a parent's
install(FILES README.md DESTINATION ${doc_dir})
install(DIRECTORY docs examples DESTINATION ${doc_dir})
install(SCRIPT tools/cmake/AxleUnlinkSources.cmake)
install(CODE "axle_unlink_sources([[${doc_dir}]] [[${PROJECT_SOURCE_DIR}]])")

configure_file(tools/cmake/AxleConfig.cmake.in ${staged}/AxleConfig.cmake @ONLY)
write_basic_package_version_file(${staged}/AxleConfigVersion.cmake
                                 VERSION ${AXLE_VERSION} COMPATIBILITY SameMajorVersion)
install(FILES ${staged}/AxleConfig.cmake ${staged}/AxleConfigVersion.cmake
              tools/cmake/AxleAddKernels.cmake tools/cmake/AxlePrebuiltCompiler.cmake
              tools/cmake/AxleSettings.cmake
        DESTINATION ${package_dir})

function(axle_install_pkg_config library)
  set(here ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH pc_to_prefix ${here} ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH pc_to_include ${here} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(RELATIVE_PATH pc_to_compiler ${here} ${CMAKE_INSTALL_FULL_BINDIR}/axlec)
  set(pc_compiler "")
  if(NOT AXLE_PREBUILT_COMPILER)
    set(pc_compiler "axlec=\${pcfiledir}/${pc_to_compiler}")
  endif()
  configure_file(tools/cmake/axle.pc.in ${staged}/${library}.pc @ONLY)
  install(FILES ${staged}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
axle_install_pkg_config(axle)
axle_install_pkg_config(axle-shared)

if(NOT AXLE_PREBUILT_COMPILER)
  install(TARGETS axlec EXPORT AxleCompiler RUNTIME_DEPENDENCY_SET axlec-libraries)
  install(EXPORT AxleCompiler NAMESPACE Axle:: DESTINATION ${package_dir})

  # axlec puts its headers ahead of the user's. The prefix's own include folder would bring along
  # whatever else is installed there, so it searches one that holds only a link.
  file(RELATIVE_PATH link ${CMAKE_INSTALL_FULL_LIBDIR}/axle/include
                          ${CMAKE_INSTALL_FULL_INCLUDEDIR}/axle)
  file(CREATE_LINK ${link} ${staged}/axle SYMBOLIC)
  install(FILES ${staged}/axle DESTINATION ${private_dir}/include)

  include(tools/cmake/AxleInstallLLVM.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_PACKAGE_VERSION ${AXLE_VERSION})
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${axle_summary})
  set(CPACK_PACKAGE_FILE_NAME axle-${AXLE_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
