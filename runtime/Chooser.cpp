#include "Chooser.h"
#include "IndexSpace.h"

#include <algorithm>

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

StageCall chooseFlat(const format::Stage &Stage, const IndexSpace &Space,
                     std::span<std::uint64_t> Words) {
  const format::Variant *Chosen = variantFor(Stage, Layout::Vector);
  if (!Chosen || !Space.allowsVectors(Chosen->VectorWidth))
    Chosen = variantFor(Stage, Layout::Strided);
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
  const IndexSpace Space(Stage, Sizes, BufferAddresses, Words);
  const StageCall Call = chooseFlat(Stage, Space, Words);
  Words[format::BlocksWord] = Call.Blocks;
  return Call;
}

} // namespace axle::runtime
