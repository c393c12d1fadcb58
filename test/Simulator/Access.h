// The terms in which lowered kernels describe their memory accesses.

#pragma once

#include <cstdint>

namespace axle::sim {

/// Volatile accesses count as atomic: on a GPU they are relaxed ones.
enum class AccessKind : uint32_t { Read, Write, AtomicRead, AtomicWrite };

constexpr bool isAtomic(AccessKind Kind) {
  return Kind == AccessKind::AtomicRead || Kind == AccessKind::AtomicWrite;
}

constexpr bool isWrite(AccessKind Kind) {
  return Kind == AccessKind::Write || Kind == AccessKind::AtomicWrite;
}

constexpr const char *nameOf(AccessKind Kind) {
  constexpr const char *Names[] = {"read", "write", "atomic read", "atomic write"};
  return Names[static_cast<uint32_t>(Kind)];
}

/// Numbered as in NVPTX.
enum class AddressSpace : uint32_t { Generic = 0, Global = 1, Shared = 3, Constant = 4, Local = 5 };

/// Shared and device addresses lie beyond what the host can map, so that using one there crashes.
inline constexpr uint64_t SharedBase = uint64_t{3} << 46;
inline constexpr uint64_t DeviceBase = uint64_t{1} << 48;

/// Whether \p Address was derived from SharedBase, in bounds or not.
constexpr bool isNearShared(uint64_t Address) {
  constexpr uint64_t Reach = uint64_t{1} << 40;
  return Address - (SharedBase - Reach) < 2 * Reach;
}

struct Extent {
  uint64_t Begin = 0;
  uint64_t Size = 0;

  bool holds(uint64_t Address, uint64_t Bytes) const {
    return Bytes <= Size && Address - Begin <= Size - Bytes;
  }
};

} // namespace axle::sim
