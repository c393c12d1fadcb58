// Global memory as one launch sees it, with a detector for missing fences.

#pragma once

#include "Heap.h"

#include <optional>
#include <vector>

namespace axle::sim {

class GlobalMemory {
public:
  /// An allocation that the launch has touched.
  struct Region : Extent {
    std::byte *Bytes;
    /// For each byte, the batch of its last plain store, or 0. Null until there is one.
    std::unique_ptr<uint32_t[], FreeBytes> Batches;
  };

  GlobalMemory(Heap &Memory, int Device, unsigned Blocks)
      : Memory(Memory), Device(Device), OpenBatches(Blocks) {}

  /// Null if the device may not use the whole range. Valid until the next call.
  Region *find(uint64_t Address, uint64_t Size);
  std::string explainMiss(uint64_t Address, uint64_t Size);

  /// Notes an access by \p Block. If it reads what another block has stored and not yet fenced,
  /// returns that block.
  std::optional<unsigned> record(Region &Where, uint64_t Address, uint64_t Size, unsigned Block,
                                 AccessKind Kind);

  /// Publishes the stores that \p Block has made so far.
  void fence(unsigned Block) { OpenBatches[Block] = 0; }

private:
  Heap &Memory;
  int Device;
  std::vector<Region> Regions;
  /// A batch is the stores of one block between two fences. Number 0 stands for none.
  std::vector<unsigned> BlockOfBatch{0};
  std::vector<uint32_t> OpenBatches;
};

} // namespace axle::sim
