// A stage as format 1 describes it, and the words by which its kernels cover their index space.
//
// The rules may reorder and merge a stage's axes. A kernel always has the stage's rank: what is
// left after merging comes last, and the axes before it have extent 1. A stage along an axis has
// that axis last, and merges only the others.
#pragma once

#include "Format/Image.h"

namespace axle::format1 {

using format::NoBuffer;
using format::Shape;
using format::SizeId;

/// `Offset + sum of Strides[k] * index[k]`: an element of a buffer, or with `NoBuffer` that number.
struct Operand {
  std::uint32_t Buffer = NoBuffer;
  std::uint32_t ElementBytes = 1;
  SizeId Offset = 0;
  Shape Strides;          // one for each axis of the stage, or none if all threads see one element
  std::uint32_t Word = 0; // where the address goes in the parameter block
  std::uint32_t StrideWord = 0; // likewise the strides
  bool IsWritten = false;
  bool IsVector = false;          // the vector variant moves several neighbouring elements at once
  bool IsSameForAllLines = false; // along an axis: it changes only along that axis
};

enum class Skeleton : std::uint8_t { Scalar, Map, Reduce, Scan, Axis };
enum class Layout : std::uint8_t {
  Strided,  // any strides; every stage has this one
  Vector,   // aligned vectors along the last axis
  Tiled,    // a map whose operands disagree about the fastest axis
  Blocked,  // along an axis: each warp takes `Items` lines, which share operands
  Resident, // along an axis: vectors, of lines that stay in registers from phase to phase
  Short,    // along an axis: each thread takes whole lines, of up to `Items` elements
  Long,     // along an axis: tiles of lines abreast, which learn what came before from a tree
  Columns,  // along an axis: each thread reduces a vector of lines that lie side by side
  // Like the first two, but each block adds into bins of its own in shared memory.
  StridedBins,
  VectorBins,
};

struct Variant {
  Layout Suits = Layout::Strided;
  std::string Entry;
  std::uint32_t Threads = 0, SharedBytes = 0;
  std::uint32_t Items = 0;       // elements for each thread and tile
  std::uint32_t VectorWidth = 1; // elements
  std::vector<std::string> Ptx, Cubins;
};

struct Stage {
  Skeleton Kind = Skeleton::Map;
  format::SourceLine Where;
  Shape Extents;
  std::int32_t Axis = detail::all_axes;
  bool KeepsOrder = false;            // the axes may not be rearranged
  bool HasEpilogue = false;           // it has results even when there are no elements
  bool IsStencil = false;             // a map that reads one array at several offsets
  bool OnlyLinesHaveResults = false;  // along an axis: nothing is done for each element at the end
  std::uint32_t Phases = 0;           // sweeps along the axis
  std::uint32_t AccumulatorBytes = 0; // of a partial result, or of a node in a scan's tree
  std::uint32_t TreeRadixBits = 0;
  std::uint32_t LineSlotBytes = 0; // for each line, in a node of the long variant's tree
  std::uint32_t Words = 0;         // in the parameter block
  std::vector<Operand> Operands;
  std::vector<format::SizeWord> Sizes;
  std::vector<format::ValueWords> Values;
  std::vector<Variant> Variants;
  Shape Bins;                 // the length of each vector into which it adds by index
  std::uint32_t MostBins = 0; // the longest of them that the variants with bins can hold
};

enum GeometryWord : std::uint8_t {
  CountWord = format::FirstFreeWord, // elements in all; along an axis, lines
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

/// Tiles that share a sector of 32 bytes would slow each other down.
constexpr std::uint32_t inWholeSectors(std::uint32_t Bytes) { return (Bytes + 31) / 32 * 32; }

/// A tree over some tiles has at most this many nodes, on all levels together.
constexpr std::uint64_t treeNodes(std::uint64_t Tiles, std::uint32_t RadixBits) {
  return Tiles + (Tiles >> (RadixBits - 1));
}

} // namespace axle::format1
