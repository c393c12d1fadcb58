#include "Choices.h"

#include <algorithm>
#include <bit>

namespace axle::format1 {
namespace {

/// How many blocks have enough elements each to pay for clearing and flushing bins of their own.
std::uint64_t blocksWorthBins(const format1::Stage &Stage, std::span<const std::int64_t> Sizes,
                              std::uint64_t Count) {
  constexpr std::uint64_t MostBlocks = 1024, LeastPerBin = 4;
  constexpr std::uint64_t MostElements = std::uint64_t{1} << 38; // a block counts in 32 bits
  std::uint64_t Longest = 1;
  for (const SizeId Length : Stage.Bins)
    Longest = std::max<std::uint64_t>(Longest, Sizes[Length]);
  if (!variantFor(Stage, Layout::StridedBins) || Longest > Stage.MostBins || Count > MostElements)
    return 0;
  return std::min(Count / (LeastPerBin * Longest), MostBlocks);
}

/// More blocks even out a reduction's load, but the last folds all their results while the rest of
/// the GPU idles.
std::uint64_t mostPartials(const Variant &Code) {
  constexpr std::uint64_t Most = 4096, MostPerThread = 16;
  return std::min(Most, Code.Threads * MostPerThread);
}

StageCall chooseFlat(const format1::Stage &Stage, IndexSpace &Space,
                     std::span<const std::int64_t> Sizes, std::span<std::uint64_t> Words) {
  const std::uint64_t BinBlocks = blocksWorthBins(Stage, Sizes, Space.count());
  if (const Variant *Tiled = variantFor(Stage, Layout::Tiled); Tiled && BinBlocks == 0) {
    StageCall Call = callOf(Stage, *Tiled);
    Call.Blocks = Space.tileIfTransposed(tileSide(*Tiled));
    if (Call.Blocks > 0)
      return Call;
  }
  const bool HasBins = BinBlocks > 0;
  const Variant *Chosen = variantFor(Stage, HasBins ? Layout::VectorBins : Layout::Vector);
  if (!Chosen || !Space.allowsVectors(Chosen->VectorWidth))
    Chosen = variantFor(Stage, HasBins ? Layout::StridedBins : Layout::Strided);
  StageCall Call = callOf(Stage, *Chosen);
  const std::uint64_t Tiles = divideCeil(Space.count(), Chosen->Threads * Chosen->Items);
  Call.Blocks = Tiles;
  if (Stage.Kind == Skeleton::Reduce && Tiles > 1) {
    const std::uint64_t Each = divideCeil(Tiles, mostPartials(*Chosen));
    Words[TilesWord] = Each;
    Call.Blocks = divideCeil(Tiles, Each);
    Call.ScratchBytes = Call.Blocks * Stage.AccumulatorBytes;
    Call.ArenaBytes = ArenaCounterBytes;
  } else if (Stage.Kind == Skeleton::Scan && Tiles > 1) {
    Call.ArenaBytes =
        ArenaCounterBytes + treeNodes(Tiles, Stage.TreeRadixBits) * Stage.AccumulatorBytes;
  } else if (Stage.Kind == Skeleton::Map && HasBins) {
    Call.Blocks = std::min(Tiles, BinBlocks);
  } else if (Stage.IsStencil) {
    Words[BandWord] = Space.partsInRow(WarpSize * Chosen->Items);
    Call.Blocks = divideCeil(Tiles, Words[BandWord]) * Words[BandWord];
  } else {
    Words[TilesWord] = 1;
    Call.Blocks = std::max<std::uint64_t>(Tiles, Stage.HasEpilogue);
  }
  return Call;
}

class Rules final : public runtime::Chooser {
public:
  explicit Rules(Stage Stored) : S(std::move(Stored)) {}

private:
  StageCall chooseVariant(const format::Stage &, const runtime::LaunchFacts &Facts,
                          std::span<std::uint64_t> Words) override {
    Words[PrefetchWord] = Facts.CacheBytes / 12;
    IndexSpace Space(S, Facts.Sizes, Words);
    return S.Kind == Skeleton::Axis
               ? chooseAlongAxis(S, Space, Facts.Sizes[S.Extents[S.Axis]], Words)
               : chooseFlat(S, Space, Facts.Sizes, Words);
  }

  const Stage S;
};

} // namespace

std::unique_ptr<runtime::Chooser> makeChooser(Stage Stored) {
  return std::make_unique<Rules>(std::move(Stored));
}

} // namespace axle::format1
