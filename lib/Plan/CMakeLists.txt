axle_compiler_library(axle-plan
  SOURCES
    Alternatives.cpp Dependences.cpp Plan.cpp Printer.cpp Schedule.cpp StageBuilder.cpp
    UsualLayouts.cpp
  LINK axle-ir)
