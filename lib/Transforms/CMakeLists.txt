axle_compiler_library(axle-transforms
  SOURCES
    Contract.cpp Cost.cpp ElectWriters.cpp FoldInBands.cpp KeepFactors.cpp LimitRecomputation.cpp
    NarrowScans.cpp NestReductions.cpp Passes.cpp PickFromScans.cpp ResolveReshapes.cpp Rewriter.cpp
    Simplify.cpp SinkViews.cpp Specialise.cpp UnifyExtents.cpp UnrollShortAxes.cpp
  LINK axle-ir)
