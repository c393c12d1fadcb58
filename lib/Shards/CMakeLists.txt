axle_compiler_library(axle-shards
  SOURCES Distribute.cpp Divisions.cpp PartialResults.cpp RowAccess.cpp
  LINK axle-transforms)
