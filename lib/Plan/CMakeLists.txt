axle_compiler_library(axle-plan
  SOURCES Dependences.cpp Plan.cpp Printer.cpp Schedule.cpp StageBuilder.cpp
  LINK axle-ir)
