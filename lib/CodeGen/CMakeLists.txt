axle_compiler_library(axle-codegen
  SOURCES AxisSkeleton.cpp Backend.cpp BlockedSkeleton.cpp CodeGen.cpp Emitter.cpp Folds.cpp
          Compact.cpp KernelModule.cpp PrivateBins.cpp Scatter.cpp
          Libdevice.cpp LibraryCalls.cpp Machine.cpp MapSkeleton.cpp Packing.cpp ParkedTile.cpp
          ReduceSkeleton.cpp ScanSkeleton.cpp StageCode.cpp Sweeps.cpp Team.cpp TiledSkeleton.cpp TileTree.cpp
          Variants.cpp
          LongSkeleton.cpp MathPeepholes.cpp ParkedBox.cpp Parking.cpp Runs.cpp ShortSkeleton.cpp TreeNodes.cpp
  LINK axle-plan)
