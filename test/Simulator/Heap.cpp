#include "Heap.h"

#include "Settings.h"

#include <cstdio>

namespace axle::sim {
namespace {

constexpr uint64_t Alignment = 256;
/// The gap around each device allocation, so that an overrun cannot land in a neighbour.
constexpr uint64_t Moat = uint64_t{1} << 24;

uint64_t alignUp(uint64_t Size, uint64_t To) { return (Size + To - 1) / To * To; }

std::byte *allocateBytes(uint64_t Size) {
  return static_cast<std::byte *>(std::aligned_alloc(Alignment, alignUp(Size, Alignment)));
}

} // namespace

Allocation *Heap::reserve(MemoryKind Kind, int Device, uint64_t Size) {
  if (Size > freeBytes(Device))
    return nullptr;
  UsedBytes[Device] += Size;
  // Aligned to what the driver promises and no more.
  uint64_t Begin = NextAddress + Moat + Alignment;
  NextAddress = alignUp(Begin + Size, Moat) + Moat;
  return &(Allocations[Begin] = {{Begin, Size}, Kind, Device, false, nullptr});
}

void Heap::commit(uint64_t Begin) {
  Allocation *Reserved = find(Begin);
  if (!Reserved)
    return;
  Reserved->Bytes.reset(allocateBytes(Reserved->Size));
  if (!Reserved->Bytes) {
    std::perror("axle-sim: the host cannot hold AXLE_SIM_MEMORY bytes");
    std::abort();
  }
  Noise.poison({Reserved->Bytes.get(), Reserved->Size});
}

Allocation *Heap::allocatePinned(int Device, uint64_t Size) {
  std::unique_ptr<std::byte[], FreeBytes> Bytes(Size < DeviceBase ? allocateBytes(Size) : nullptr);
  if (!Bytes)
    return nullptr;
  Noise.poison({Bytes.get(), Size});
  auto Begin = reinterpret_cast<uintptr_t>(Bytes.get());
  Allocation &Pinned = Allocations[Begin];
  Pinned = {{Begin, Size}, MemoryKind::Pinned, Device, false, std::move(Bytes)};
  return &Pinned;
}

void Heap::release(uint64_t Begin) {
  const Allocation &Released = Allocations.at(Begin);
  if (!Released.isPinned())
    UsedBytes[Released.Device] -= Released.Size;
  Allocations.erase(Begin);
}

Allocation *Heap::find(uint64_t Address, uint64_t Size) {
  auto After = Allocations.upper_bound(Address);
  if (After == Allocations.begin())
    return nullptr;
  Allocation &Candidate = std::prev(After)->second;
  return Candidate.holds(Address, Size) ? &Candidate : nullptr;
}

std::string Heap::explainMiss(uint64_t Address, uint64_t Size) const {
  for (const auto &[Begin, Near] : Allocations) {
    if (Near.holds(Address, Size))
      return "in memory whose stream has not allocated it yet";
    uint64_t Margin = Near.isPinned() ? Alignment : Moat;
    if (Extent{Begin - Margin, Near.Size + 2 * Margin}.holds(Address, 1))
      return "out of bounds at offset " + std::to_string(static_cast<int64_t>(Address - Begin)) +
             " of an allocation of " + std::to_string(Near.Size) + " bytes";
  }
  if (DeviceBase <= Address && Address < NextAddress)
    return "in freed memory, or far out of bounds";
  return "outside device and pinned memory";
}

uint64_t Heap::freeBytes(int Device) const {
  auto Used = UsedBytes.find(Device);
  return settings().MemoryBytes - (Used == UsedBytes.end() ? 0 : Used->second);
}

} // namespace axle::sim
