// The memory in which the blocks of a launch meet.
#pragma once

#include "CodeGen/IndexSpace.h"

namespace axlec {

/// The kernels of stored modules share a stream's arena with new ones, so this can never change.
using format::ArenaCounterBytes;
inline constexpr unsigned ArenaCounters = ArenaCounterBytes / 4;

/// Each 64-bit word of a slot holds 32 bits of value and the epoch.
constexpr unsigned taggedBytes(unsigned ValueBytes) { return 2 * ValueBytes; }

/// Tiles that share a sector would slow each other down.
constexpr unsigned slotBytes(unsigned ValueBytes) {
  return llvm::alignTo(taggedBytes(ValueBytes), SectorBytes);
}

/// For a tree over some tiles, with this many bytes for each node on all levels.
inline HostInt arenaForTree(HostInt Tiles, unsigned RadixBits, HostInt NodeBytes) {
  return select(Tiles > 1, ArenaCounterBytes + (Tiles + (Tiles >> (RadixBits - 1))) * NodeBytes, 0);
}

} // namespace axlec
