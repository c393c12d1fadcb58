#include "GlobalMemory.h"

namespace axle::sim {

GlobalMemory::Region *GlobalMemory::find(uint64_t Address, uint64_t Size) {
  for (Region &Known : Regions)
    if (Known.holds(Address, Size))
      return &Known;
  Allocation *Found = Memory.find(Address, Size);
  if (!Found || !Found->Bytes || (Found->Device != Device && !Found->isPinned()))
    return nullptr;
  Regions.push_back({{Found->Begin, Found->Size}, Found->Bytes.get(), nullptr});
  return &Regions.back();
}

std::string GlobalMemory::explainMiss(uint64_t Address, uint64_t Size) {
  if (Allocation *Found = Memory.find(Address, Size); Found && Found->Device != Device)
    return "in the memory of device " + std::to_string(Found->Device);
  return Memory.explainMiss(Address, Size);
}

std::optional<unsigned> GlobalMemory::record(Region &Where, uint64_t Address, uint64_t Size,
                                             unsigned Block, AccessKind Kind) {
  // calloc leaves the pages of a large shadow untouched until they are written.
  if (Kind == AccessKind::Write && !Where.Batches)
    Where.Batches.reset(static_cast<uint32_t *>(std::calloc(Where.Size, sizeof(uint32_t))));
  if (!Where.Batches)
    return std::nullopt;

  std::span Batches(&Where.Batches[Address - Where.Begin], Size);
  uint32_t &Own = OpenBatches[Block];
  if (Kind == AccessKind::Write) {
    if (!Own) {
      Own = BlockOfBatch.size();
      BlockOfBatch.push_back(Block);
    }
    std::ranges::fill(Batches, Own);
    return std::nullopt;
  }
  for (uint32_t Batch : Batches)
    if (Batch && Batch != Own && OpenBatches[BlockOfBatch[Batch]] == Batch)
      return BlockOfBatch[Batch];
  return std::nullopt;
}

} // namespace axle::sim
