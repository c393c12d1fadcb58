axle_compiler_library(axle-codegen
  SOURCES
    Accumulators.cpp CodeGen.cpp CompilerPool.cpp Contraction.cpp ElementCode.cpp Emitter.cpp
    IndexSpace.cpp Nodes.cpp Packing.cpp Shortcuts.cpp StoredStage.cpp Sweeps.cpp TileValues.cpp
    VectorAccess.cpp VectorPlan.cpp
    Cpu/CpuImages.cpp
    Cpu/Skeletons/Bins.cpp Cpu/Skeletons/Columns.cpp Cpu/Skeletons/Contracted.cpp
    Cpu/Skeletons/Phases.cpp Cpu/Skeletons/Rows.cpp Cpu/Skeletons/ShortRows.cpp
    Cpu/Skeletons/Skeletons.cpp Cpu/Skeletons/Sorted.cpp Cpu/Skeletons/Stencil.cpp
    Cpu/Skeletons/Strips.cpp Cpu/Skeletons/Tiling.cpp
    Cpu/Vectors/Access.cpp Cpu/Vectors/BlockModule.cpp Cpu/Vectors/Effects.cpp Cpu/Vectors/Folds.cpp
    Cpu/Vectors/Lanes.cpp Cpu/Vectors/Walk.cpp
    Cpu/X86/Backend.cpp Cpu/X86/Halves.cpp Cpu/X86/Linker.cpp Cpu/X86/LowerScalars.cpp
    Cpu/X86/Routines.cpp Cpu/X86/Wide.cpp Cpu/X86/Widener.cpp
    Gpu/GpuImages.cpp Gpu/KernelModule.cpp Gpu/Variants.cpp
    Gpu/Contraction/Contracted.cpp Gpu/Contraction/ContractionOffers.cpp
    Gpu/Contraction/GroupTiles.cpp Gpu/Contraction/RegisterTiles.cpp Gpu/Contraction/SlabStream.cpp
    Gpu/Contraction/TensorSlabs.cpp Gpu/Contraction/TensorTiles.cpp
    Gpu/Parts/Folds.cpp Gpu/Parts/Machine.cpp Gpu/Parts/MachineProducts.cpp Gpu/Parts/ParkedBox.cpp
    Gpu/Parts/Parking.cpp Gpu/Parts/Runs.cpp Gpu/Parts/Scatter.cpp Gpu/Parts/StageCode.cpp
    Gpu/Parts/TreeNodes.cpp
    Gpu/Ptx/EarlyStart.cpp Gpu/Ptx/Libdevice.cpp Gpu/Ptx/LowerMath.cpp Gpu/Ptx/MathPeepholes.cpp
    Gpu/Ptx/PtxCompiler.cpp Gpu/Ptx/Targets.cpp
    Gpu/Scan/Compact.cpp Gpu/Scan/ParkedTile.cpp Gpu/Scan/Scan.cpp Gpu/Scan/TileTree.cpp
    Gpu/Skeletons/Blocked.cpp Gpu/Skeletons/Columns.cpp Gpu/Skeletons/Joint.cpp
    Gpu/Skeletons/Long.cpp Gpu/Skeletons/Map.cpp Gpu/Skeletons/PrivateBins.cpp
    Gpu/Skeletons/Reduce.cpp Gpu/Skeletons/Rows.cpp Gpu/Skeletons/Serial.cpp Gpu/Skeletons/Short.cpp
    Gpu/Skeletons/Team.cpp Gpu/Skeletons/TeamOffers.cpp Gpu/Skeletons/Teams.cpp
    Gpu/Skeletons/Tiled.cpp Gpu/Skeletons/TurnedSweeps.cpp
    Gpu/Sorting/Buffers.cpp Gpu/Sorting/Front.cpp Gpu/Sorting/Items.cpp Gpu/Sorting/Lines.cpp
    Gpu/Sorting/Merge.cpp Gpu/Sorting/Network.cpp Gpu/Sorting/Radix.cpp Gpu/Sorting/Selection.cpp
    Gpu/Sorting/SortCode.cpp
    Gpu/Stencil/HaloBox.cpp Gpu/Stencil/RowStores.cpp Gpu/Stencil/Stencil.cpp
    Scalars/LineTable.cpp Scalars/LowerLibraryCalls.cpp Scalars/ScalarImports.cpp
  LINK axle-plan)
