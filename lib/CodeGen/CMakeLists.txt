axle_compiler_library(axle-codegen
  SOURCES AxisSkeleton.cpp Backend.cpp BackendPool.cpp
          BlockedSkeleton.cpp CodeGen.cpp ColumnsSkeleton.cpp Compact.cpp EarlyStart.cpp Emitter.cpp
          Folds.cpp KernelModule.cpp Libdevice.cpp LibraryCalls.cpp LineTable.cpp LongSkeleton.cpp
          Machine.cpp MapSkeleton.cpp MathPeepholes.cpp Packing.cpp ParkedBox.cpp ParkedTile.cpp
          Parking.cpp PrivateBins.cpp ReduceSkeleton.cpp Runs.cpp ScanSkeleton.cpp Scatter.cpp
          ShortSkeleton.cpp StageCode.cpp Sweeps.cpp Team.cpp TileTree.cpp TiledSkeleton.cpp
          TreeNodes.cpp Variants.cpp
  LINK axle-plan)
