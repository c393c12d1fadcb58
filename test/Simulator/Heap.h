// The allocations of all devices, and pinned host memory.

#pragma once

#include "Access.h"
#include "Random.h"

#include <cstdlib>
#include <map>
#include <memory>
#include <string>

namespace axle::sim {

struct FreeBytes {
  void operator()(void *Bytes) const { std::free(Bytes); }
};

enum class MemoryKind { Device, Pooled, Pinned };

struct Allocation : Extent {
  MemoryKind Kind = MemoryKind::Device;
  int Device = 0;
  bool FreeCalled = false;
  /// Null until a stream-ordered allocation's turn comes.
  std::unique_ptr<std::byte[], FreeBytes> Bytes;

  bool isPinned() const { return Kind == MemoryKind::Pinned; }
  std::byte *at(uint64_t Address) const { return &Bytes[Address - Begin]; }
};

/// Never hands out a device address twice, so that a stale pointer always faults.
class Heap {
public:
  explicit Heap(uint64_t Seed) : Noise(Seed) {}

  /// Takes addresses and a share of the device's capacity; null if it is short of that.
  Allocation *reserve(MemoryKind Kind, int Device, uint64_t Size);
  /// Makes reserved memory usable, and poisons it.
  void commit(uint64_t Begin);
  Allocation *allocatePinned(int Device, uint64_t Size);
  void release(uint64_t Begin);

  /// The allocation, committed or not, that holds the whole range.
  Allocation *find(uint64_t Address, uint64_t Size = 1);
  /// Says why the range cannot be used, after find() gave nothing committed.
  std::string explainMiss(uint64_t Address, uint64_t Size) const;

  uint64_t freeBytes(int Device) const;
  const std::map<uint64_t, Allocation> &allocations() const { return Allocations; }

private:
  std::map<uint64_t, Allocation> Allocations;
  std::map<int, uint64_t> UsedBytes;
  uint64_t NextAddress = DeviceBase;
  Random Noise;
};

} // namespace axle::sim
