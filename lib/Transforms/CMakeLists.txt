axle_compiler_library(axle-transforms
  SOURCES Contract.cpp Cost.cpp ElectWriters.cpp LimitRecomputation.cpp NestReductions.cpp
          Passes.cpp Rewriter.cpp Simplify.cpp
          SinkViews.cpp UnifyExtents.cpp
  LINK axle-ir)
