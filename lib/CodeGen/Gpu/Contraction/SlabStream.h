// The addresses of a thread's runs of one streamed load, from slab to slab of a contraction.
#pragma once

#include "TileWork.h"

namespace axlec {

class SlabStream {
public:
  SlabStream(const TileWork &Work, NodeId Id);

  /// A run that starts at this element of the slab that starts at 0.
  void add(Frame First);
  /// Of each run. All lanes of the warp must ask.
  Values addressesFrom(Int Start) const;

  const NodeId Id;

private:
  llvm::Value *addressAt(Int Step) const;

  const TileWork &Work;
  /// Of the first element, if the folded axis was merged from several, as a convolution's is.
  llvm::Value *Origin = nullptr;
  Values Addresses;
  llvm::SmallVector<Int> Steps;
};

} // namespace axlec
