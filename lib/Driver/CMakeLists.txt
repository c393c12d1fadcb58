axle_compiler_library(axle-driver
  SOURCES Assembler.cpp Compile.cpp Driver.cpp EmitCpp.cpp HostCompiler.cpp Installation.cpp
          Options.cpp ShellWords.cpp TemporaryFile.cpp
  LINK axle-frontend axle-transforms axle-plan axle-codegen axle-format)
configure_file(Configuration.h.in Configuration.h @ONLY ESCAPE_QUOTES)
target_include_directories(axle-driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
