// Lets several threads add by index: each block has a copy of the targets, and one more pass adds
// those up in order.
#pragma once

#include "Skeletons.h"

namespace axlec::cpu {

class Bins {
public:
  Bins(const Offers &Offered, HostInt Elements);

  /// The most blocks for which that pays. If it is 1 they do without.
  HostInt MostCopies;
  HostInt Bytes; // for each

  /// Clears a block's copy and sends its scatters there, if the condition holds.
  void redirect(BlockCode &Code, Int AreUsed, llvm::Value *Copy) const;
  void flush(BlockCode &Code, llvm::Value *FirstCopy, Int Copies) const;

private:
  struct Target {
    NodeId Id;
    std::vector<HostInt> Extents;
    HostInt Count, Offset;
  };

  std::vector<Target> Targets;
};

} // namespace axlec::cpu
