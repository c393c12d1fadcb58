#include "Chooser.h"
#include "IndexSpace.h"

#include <algorithm>
#include <bit>

namespace axle::runtime {
namespace {

using format::Layout;

std::uint64_t divideCeil(std::uint64_t A, std::uint64_t B) { return (A + B - 1) / B; }

/// The variant of a layout, if the stage has one.
const format::Variant *variantFor(const format::Stage &Stage, Layout Suits) {
  const auto Found = std::ranges::find(Stage.Variants, Suits, &format::Variant::Suits);
  return Found == Stage.Variants.end() ? nullptr : &*Found;
}

StageCall callOf(const format::Stage &Stage, const format::Variant &Chosen) {
  return {.Variant = static_cast<std::uint32_t>(&Chosen - Stage.Variants.data())};
}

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
    const std::uint64_t Each = divideCeil(Tiles, Chosen->Threads * format::PartialsPerThread);
    Words[format::TilesWord] = Each;
    Call.Blocks = divideCeil(Tiles, Each);
    Call.ScratchBytes = Call.Blocks * Stage.AccumulatorBytes;
    Call.ArenaBytes = format::ArenaCounterBytes;
  } else if (Stage.Kind == format::Skeleton::Scan && Tiles > 1) {
    Call.ArenaBytes = format::ArenaCounterBytes +
                      format::treeNodes(Tiles, Stage.TreeRadixBits) * Stage.AccumulatorBytes;
  } else if (Stage.Kind == format::Skeleton::Map && HasBins) {
    Call.Blocks = std::min(Tiles, BinBlocks);
  } else {
    Words[format::TilesWord] = 1;
    Call.Blocks = std::max<std::uint64_t>(Tiles, Stage.HasEpilogue);
  }
  return Call;
}

/// Into how many parts to cut each line. More blocks fill the GPU, but a stage that stores its
/// elements then reads them once for each phase.
std::uint64_t partsOfLine(const format::Stage &Stage, std::uint64_t LineBlocks,
                          std::uint64_t Steps) {
  constexpr std::uint64_t WantedBlocks = 4096, MostParts = 1024, LeastSteps = 4;
  constexpr std::uint64_t MostSteps = 512; // bounds each thread's chain of additions
  const bool StoresElements = std::ranges::any_of(
      Stage.Operands, [](const format::Operand &O) { return O.IsWritten && O.IsVector; });
  const bool IsEnough = LineBlocks >= (StoresElements ? 384 : WantedBlocks / 2);
  const std::uint64_t ForSpeed =
      IsEnough ? 1
               : std::min({divideCeil(WantedBlocks, LineBlocks), Steps / LeastSteps, MostParts});
  return std::max({ForSpeed, divideCeil(Steps, MostSteps), std::uint64_t{1}});
}

StageCall chooseAlongAxis(const format::Stage &Stage, const IndexSpace &Space, std::uint64_t Length,
                          std::span<std::uint64_t> Words) {
  const std::uint64_t Lines = Space.count();
  Words[format::LengthWord] = Length;
  if (Lines == 0 || (Length == 0 && !Stage.HasEpilogue))
    return {};

  const bool HasRows = Space.hasRows();
  if (const format::Variant *Blocked = variantFor(Stage, Layout::Blocked);
      Blocked && HasRows && Length >= 4 * Blocked->Threads && Lines >= 32 * Blocked->Threads) {
    StageCall Call = callOf(Stage, *Blocked);
    Call.Blocks = divideCeil(Lines, Blocked->Threads / 32 * Blocked->Items);
    return Call;
  }

  const format::Variant *Chosen = variantFor(Stage, Layout::Vector);
  if (!Chosen || !HasRows || !Space.allowsVectors(Chosen->VectorWidth))
    Chosen = variantFor(Stage, Layout::Strided);
  // Columns lie side by side in the lanes: a sector's worth if they are few, a block's if very
  // many.
  const std::uint64_t Threads = Chosen->Threads;
  const std::uint64_t Abreast = Lines <= 256 ? 8 : Lines < (1 << 17) ? 32 : Threads;
  const std::uint64_t Spacing = HasRows ? 1 : std::min(std::bit_ceil(Lines), Abreast);
  const std::uint64_t Team =
      std::min(Threads / Spacing, std::bit_ceil(divideCeil(Length, Chosen->Items)));
  const std::uint64_t LineBlocks = divideCeil(Lines, Threads / Team);
  const std::uint64_t Steps = std::max<std::uint64_t>(divideCeil(Length, Team * Chosen->Items), 1);
  const std::uint64_t StepsInPart = divideCeil(Steps, partsOfLine(Stage, LineBlocks, Steps));
  const std::uint64_t Parts = divideCeil(Steps, StepsInPart);
  Words[format::TilesWord] = StepsInPart;
  Words[format::PartsWord] = Parts;
  Words[format::TeamBitsWord] = std::countr_zero(Team);
  Words[format::SpacingBitsWord] = std::countr_zero(Spacing);

  StageCall Call = callOf(Stage, *Chosen);
  Call.Blocks = LineBlocks * Parts;
  if (Parts > 1) {
    Call.Passes = Stage.Phases + 1;
    Call.ScratchBytes = Lines * Parts * Stage.AccumulatorBytes;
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
