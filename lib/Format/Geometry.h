// The words by which the runtime's chooser tells a GPU kernel how to cover its index space.
//
// The chooser may reorder and merge a stage's axes. A kernel always has the stage's rank: what is
// left after merging comes last, and the axes before it have extent 1. A stage along an axis has
// that axis last, and merges only the others.
#pragma once

#include "Image.h"

namespace axle::format {

enum GeometryWord : std::uint8_t {
  CountWord = FirstGeometryWord, // elements in all; along an axis, lines
  TilesWord,       // tiles for each block of a reduction; steps for each part; groups of lines
  LengthWord,      // the extent of the last axis, along an axis and in tiles
  TiledRowsWord,   // in tiles and groups: the extent of the axis before the last
  PartsWord,       // along an axis: blocks that share a line
  TeamBitsWord,    // along an axis: log2 of the threads that share a line
  SpacingBitsWord, // along an axis: log2 of the distance between those threads
  AbreastWord,     // short and long lines: those in a block; the axis before the last counts such
                   // groups
  AcrossWord,      // short and long lines, and columns: threads that load side by side
  BandWord,        // of a stencil: about how many warps it takes to cover a row
  PrefetchWord,    // how many bytes ahead of the loads to ask the cache for; it changes no result
  FirstDivisorWord,
};

/// Each axis but the first has three words: its extent `d`, and `m` and `s` such that `n / d` is
/// the high word of `2n * m`, shifted right by `s`.
constexpr std::uint32_t divisorWord(std::size_t Axis) { return FirstDivisorWord + 3 * (Axis - 1); }

constexpr std::uint32_t firstFreeWord(std::size_t Rank) { return divisorWord(Rank ? Rank : 1); }

/// What fits in a GPU kernel's parameters.
inline constexpr std::uint32_t MaxWords = 4094;

/// The bytes that a vector of `Width` elements moves at a time, to which its address is aligned.
constexpr std::uint32_t vectorAlignment(std::uint32_t ElementBytes, std::uint32_t Width) {
  const std::uint32_t Bytes = ElementBytes * Width | 16;
  return Bytes & (0 - Bytes);
}

/// A tiled variant's last two axes count tiles of this many elements squared.
inline std::uint32_t tileSide(const Variant &Tiled) {
  return Tiled.Threads * Tiled.Items >= 64 * 64 ? 64 : 32;
}

/// The arena starts with counters, which each kernel leaves at zero. Tagged slots follow.
inline constexpr std::uint32_t ArenaCounters = 1024, ArenaCounterBytes = 4 * ArenaCounters;

/// Each 64-bit word of a slot holds 32 bits of value and the epoch.
constexpr std::uint32_t taggedBytes(std::uint32_t ValueBytes) { return 2 * ValueBytes; }

/// Tiles that share a sector of 32 bytes would slow each other down.
constexpr std::uint32_t inWholeSectors(std::uint32_t Bytes) { return (Bytes + 31) / 32 * 32; }

constexpr std::uint32_t slotBytes(std::uint32_t ValueBytes) {
  return inWholeSectors(taggedBytes(ValueBytes));
}

/// A tree over some tiles has at most this many nodes, on all levels together.
constexpr std::uint64_t treeNodes(std::uint64_t Tiles, std::uint32_t RadixBits) {
  return Tiles + (Tiles >> (RadixBits - 1));
}

} // namespace axle::format
