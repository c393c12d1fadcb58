axle_compiler_library(axle-plan
  SOURCES
    Combine.cpp Dependences.cpp JointStages.cpp Neighbourhoods.cpp Plan.cpp Printer.cpp
    Schedule.cpp Stage.cpp StageBuilder.cpp Trial.cpp UsualLayouts.cpp Windows.cpp
  LINK axle-shards)
