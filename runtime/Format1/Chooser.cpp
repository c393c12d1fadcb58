#include "Chooser.h"
#include "Choices.h"

#include <algorithm>
#include <bit>

namespace axle::runtime {
namespace {

using format::Layout;

/// How many blocks have enough elements each to pay for clearing and flushing bins of their own.
std::uint64_t blocksWorthBins(const format::Stage &Stage, std::span<const std::int64_t> Sizes,
                              std::uint64_t Count) {
  constexpr std::uint64_t MostBlocks = 1024, LeastPerBin = 4;
  constexpr std::uint64_t MostElements = std::uint64_t{1} << 38; // a block counts in 32 bits
  std::uint64_t Longest = 1;
  for (const format::SizeId Length : Stage.Bins)
    Longest = std::max<std::uint64_t>(Longest, Sizes[Length]);
  if (!variantFor(Stage, Layout::StridedBins) || Longest > Stage.MostBins || Count > MostElements)
    return 0;
  return std::min(Count / (LeastPerBin * Longest), MostBlocks);
}

/// More blocks even out a reduction's load, but the last folds all their results while the rest of
/// the GPU idles.
std::uint64_t mostPartials(const format::Variant &Code) {
  constexpr std::uint64_t Most = 4096, MostPerThread = 16;
  return std::min(Most, Code.Threads * MostPerThread);
}

StageCall chooseFlat(const format::Stage &Stage, IndexSpace &Space,
                     std::span<const std::int64_t> Sizes, std::span<std::uint64_t> Words) {
  const std::uint64_t BinBlocks = blocksWorthBins(Stage, Sizes, Space.count());
  if (const format::Variant *Tiled = variantFor(Stage, Layout::Tiled); Tiled && BinBlocks == 0) {
    StageCall Call = callOf(Stage, *Tiled);
    Call.Blocks = Space.tileIfTransposed(format::tileSide(*Tiled));
    if (Call.Blocks > 0)
      return Call;
  }
  const bool HasBins = BinBlocks > 0;
  const format::Variant *Chosen = variantFor(Stage, HasBins ? Layout::VectorBins : Layout::Vector);
  if (!Chosen || !Space.allowsVectors(Chosen->VectorWidth))
    Chosen = variantFor(Stage, HasBins ? Layout::StridedBins : Layout::Strided);
  StageCall Call = callOf(Stage, *Chosen);
  const std::uint64_t Tiles = divideCeil(Space.count(), Chosen->Threads * Chosen->Items);
  Call.Blocks = Tiles;
  if (Stage.Kind == format::Skeleton::Reduce && Tiles > 1) {
    const std::uint64_t Each = divideCeil(Tiles, mostPartials(*Chosen));
    Words[format::TilesWord] = Each;
    Call.Blocks = divideCeil(Tiles, Each);
    Call.ScratchBytes = Call.Blocks * Stage.AccumulatorBytes;
    Call.ArenaBytes = format::ArenaCounterBytes;
  } else if (Stage.Kind == format::Skeleton::Scan && Tiles > 1) {
    Call.ArenaBytes = format::ArenaCounterBytes +
                      format::treeNodes(Tiles, Stage.TreeRadixBits) * Stage.AccumulatorBytes;
  } else if (Stage.Kind == format::Skeleton::Map && HasBins) {
    Call.Blocks = std::min(Tiles, BinBlocks);
  } else if (Stage.IsStencil) {
    Words[format::BandWord] = Space.partsInRow(WarpSize * Chosen->Items);
    Call.Blocks = divideCeil(Tiles, Words[format::BandWord]) * Words[format::BandWord];
  } else {
    Words[format::TilesWord] = 1;
    Call.Blocks = std::max<std::uint64_t>(Tiles, Stage.HasEpilogue);
  }
  return Call;
}

} // namespace

StageCall chooseCall(const format::Stage &Stage, std::span<const std::int64_t> Sizes,
                     std::span<const std::uint64_t> BufferAddresses,
                     std::span<std::uint64_t> Words) {
  for (const format::SizeWord &Size : Stage.Sizes)
    Words[Size.Word] = Sizes[Size.Size];
  IndexSpace Space(Stage, Sizes, BufferAddresses, Words);
  const StageCall Call =
      Stage.Kind == format::Skeleton::Axis
          ? chooseAlongAxis(Stage, Space, Sizes[Stage.Extents[Stage.Axis]], Words)
          : chooseFlat(Stage, Space, Sizes, Words);
  Words[format::BlocksWord] = Call.Blocks;
  return Call;
}

} // namespace axle::runtime
