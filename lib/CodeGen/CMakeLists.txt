axle_compiler_library(axle-codegen
  SOURCES AxisSkeleton.cpp Backend.cpp BlockedSkeleton.cpp CodeGen.cpp Emitter.cpp Folds.cpp
          Compact.cpp KernelModule.cpp LineTable.cpp PrivateBins.cpp Scatter.cpp
          Libdevice.cpp LibraryCalls.cpp Machine.cpp MapSkeleton.cpp Packing.cpp ParkedTile.cpp
          ReduceSkeleton.cpp ScanSkeleton.cpp StageCode.cpp Sweeps.cpp Team.cpp TiledSkeleton.cpp TileTree.cpp
          Variants.cpp
  LINK axle-plan)
