axle_compiler_library(axle-codegen
  SOURCES
    Accumulators.cpp Contraction.cpp ElementCode.cpp Emitter.cpp IndexSpace.cpp LineTable.cpp
    Nodes.cpp Packing.cpp Shortcuts.cpp Sweeps.cpp TileValues.cpp VectorAccess.cpp VectorPlan.cpp
    Gpu/Images.cpp Gpu/KernelModule.cpp Gpu/Variants.cpp
    Gpu/Parts/Compact.cpp Gpu/Parts/Folds.cpp Gpu/Parts/HaloBox.cpp Gpu/Parts/Machine.cpp
    Gpu/Parts/ParkedBox.cpp Gpu/Parts/ParkedTile.cpp Gpu/Parts/Parking.cpp
    Gpu/Parts/RegisterTiles.cpp Gpu/Parts/RowStores.cpp Gpu/Parts/Runs.cpp Gpu/Parts/Scatter.cpp
    Gpu/Parts/StageCode.cpp Gpu/Parts/Team.cpp Gpu/Parts/TensorTiles.cpp Gpu/Parts/TileTree.cpp
    Gpu/Parts/TreeNodes.cpp
    Gpu/Ptx/CompilerPool.cpp Gpu/Ptx/EarlyStart.cpp Gpu/Ptx/Libdevice.cpp
    Gpu/Ptx/LowerLibraryCalls.cpp Gpu/Ptx/MathPeepholes.cpp Gpu/Ptx/PtxCompiler.cpp
    Gpu/Skeletons/Blocked.cpp Gpu/Skeletons/Columns.cpp Gpu/Skeletons/Contracted.cpp
    Gpu/Skeletons/ContractionOffers.cpp Gpu/Skeletons/Joint.cpp Gpu/Skeletons/Long.cpp
    Gpu/Skeletons/Map.cpp Gpu/Skeletons/PrivateBins.cpp Gpu/Skeletons/Reduce.cpp
    Gpu/Skeletons/Rows.cpp Gpu/Skeletons/Scan.cpp Gpu/Skeletons/Serial.cpp Gpu/Skeletons/Short.cpp
    Gpu/Skeletons/Stencil.cpp Gpu/Skeletons/TeamOffers.cpp Gpu/Skeletons/Teams.cpp
    Gpu/Skeletons/Tiled.cpp
    Gpu/Sorting/Buffers.cpp Gpu/Sorting/Lines.cpp Gpu/Sorting/Merge.cpp Gpu/Sorting/Network.cpp
    Gpu/Sorting/Radix.cpp Gpu/Sorting/Selection.cpp Gpu/Sorting/SortCode.cpp
  LINK axle-plan)
