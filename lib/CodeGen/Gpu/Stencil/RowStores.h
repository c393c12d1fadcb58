// The stores of a map in which neighbouring lanes have neighbouring runs of a row. Where a run is
// no aligned vector, the lanes exchange their elements, so that the stores are coalesced all the
// same.
#pragma once

#include "CodeGen/Gpu/Parts/StageCode.h"

namespace axlec {

/// The stores of a stage, with those together that interleave and leave no gap.
std::vector<NodeIds> interleavedStores(const Stage &S);

/// Whether they do lie so.
HostInt storesInterleave(const Stage &S, const IndexSpace &Space);

class RowStores {
public:
  /// So many lanes share a row, and each has `Width` elements of it. Those of the lanes' elements
  /// exist that come from `Begin` to before `End`.
  RowStores(StageCode &Code, unsigned Lanes, unsigned Width, Int Begin, Int End);

  static unsigned sharedBytes(const Stage &S, unsigned Threads, unsigned Width);

  /// For each of the stage's stores in turn, `Stored` has the values of the run that starts at
  /// `First`. All lanes must call this.
  void store(const Frame &First, Int RowExists, const llvm::DenseMap<NodeId, Values> &Stored);

private:
  void storeRun(NodeId Leader, unsigned Pitch, const Values &Run, const Frame &First,
                Int RowExists);

  StageCode &Code;
  Machine &M;
  const unsigned Lanes, Width;
  const Int Begin, End, Lane;
  llvm::Value *Exchange;
};

} // namespace axlec
