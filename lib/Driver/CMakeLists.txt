axle_compiler_library(axle-driver
  SOURCES Assembler.cpp CMakeSettings.cpp CompilationDatabase.cpp Compile.cpp Driver.cpp EmitCpp.cpp
          HostCommand.cpp HostCompiler.cpp HostMacros.cpp Installation.cpp Options.cpp
          PassedFlags.cpp ShellWords.cpp TemporaryFile.cpp
  LINK axle-frontend axle-transforms axle-plan axle-codegen axle-format ${CMAKE_DL_LIBS})

set(bin_to_lib ../lib)
if(AXLE_INSTALL)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
endif()

# Where the targets' files go is known only at generation, and differs between configurations.
configure_file(Configuration.h.in Configuration.h.in @ONLY ESCAPE_QUOTES)
file(GENERATE OUTPUT include$<CONFIG>/Configuration.h
     INPUT ${CMAKE_CURRENT_BINARY_DIR}/Configuration.h.in)
target_include_directories(axle-driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include$<CONFIG>)
