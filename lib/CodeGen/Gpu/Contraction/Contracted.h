// The skeleton for contractions. ContractionOffers.cpp has its variants.
#pragma once

#include "TileWork.h"

namespace axlec {

/// How the teams share the work. A team takes a band of tiles in one row of them, over one part of
/// the folded axis. There are several parts or several tiles in a band, but never both.
struct ContractionGrid {
  HostInt RowsInGroup, Groups; // rows of tiles that run at about the same time, to share the cache
  HostInt Bands, TilesInBand;
  HostInt Parts, PartLength;
  /// In the second pass so many lanes fold what the parts or the bands have left of each result.
  HostInt Lanes;
  /// Whether a thread may store the results of `ResultsInVector` neighbouring columns at once.
  HostInt StoresVectors;
};

inline constexpr unsigned ResultsInVector = 4;

/// Each team gets `TeamBytes` of shared memory, for its slabs and then for its results.
void emitContraction(StageCode &Code, const TileShape &Shape, const ContractionGrid &Grid,
                     unsigned TeamBytes, llvm::function_ref<void(const TileWork &)> FoldTile);

} // namespace axlec
