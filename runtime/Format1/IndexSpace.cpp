#include "IndexSpace.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace axle::format1 {

IndexSpace::IndexSpace(const format1::Stage &Stage, std::span<const std::int64_t> Sizes,
                       std::span<std::uint64_t> Words)
    : Stage(Stage), Sizes(Sizes), Words(Words) {
  std::uint64_t Count = 1;
  for (std::size_t Source = 0; Source < Stage.Extents.size(); ++Source) {
    const std::int64_t Extent = Sizes[Stage.Extents[Source]];
    if (Extent == 1 || static_cast<int>(Source) == Stage.Axis)
      continue;
    Axes[Rank++] = {Extent, Source};
    Count *= Extent;
  }
  Words[CountWord] = Count;
  if (Rank > 1) {
    if (!Stage.KeepsOrder || Stage.Axis != detail::all_axes)
      order();
    merge();
  }
  writeWords();
}

std::uint64_t IndexSpace::stepCost(const Axis &Along, bool OfElementsOnly) const {
  constexpr std::uint64_t SectorBytes = 32;
  std::uint64_t Cost = 0;
  for (const Operand &O : Stage.Operands)
    if (OfElementsOnly ? O.IsVector && !O.IsSameForAllLines : O.Buffer != NoBuffer)
      // A scattered store costs more than a scattered load, which the cache may serve.
      Cost += std::min(std::max<std::uint64_t>(SectorBytes, O.ElementBytes + 1),
                       std::uint64_t(std::abs(strideOf(O, Along))) * O.ElementBytes) *
              (O.IsWritten ? 2 : 1);
  return Cost;
}

void IndexSpace::order() {
  auto Key = [&](const Axis &Along) {
    std::uint64_t Distance = 0;
    for (const Operand &O : Stage.Operands)
      Distance += O.Buffer == NoBuffer ? 0 : std::abs(strideOf(O, Along));
    return std::pair(stepCost(Along), Distance);
  };
  // Insertion: stable, and unlike std::stable_sort it never allocates.
  for (std::size_t Next = 1; Next < Rank; ++Next)
    for (std::size_t At = Next; At > 0 && Key(Axes[At - 1]) < Key(Axes[At]); --At)
      std::swap(Axes[At - 1], Axes[At]);
}

void IndexSpace::merge() {
  std::size_t Last = 0;
  for (std::size_t Next = 1; Next < Rank; ++Next) {
    const Axis Inner = Axes[Next];
    const bool Continues = std::ranges::all_of(Stage.Operands, [&](const Operand &O) {
      return strideOf(O, Axes[Last]) == strideOf(O, Inner) * Inner.Extent;
    });
    if (Continues)
      Axes[Last] = {Axes[Last].Extent * Inner.Extent, Inner.Source};
    else
      Axes[++Last] = Inner;
  }
  Rank = Last + 1;
}

static void writeDivisor(std::uint64_t Divisor, std::span<std::uint64_t> Words) {
  __extension__ using Wide = unsigned __int128;
  const int Shift = std::bit_width(Divisor - 1);
  Words[0] = Divisor;
  Words[1] = static_cast<std::uint64_t>(((Wide{1} << (63 + Shift)) + Divisor - 1) / Divisor);
  Words[2] = Shift;
}

void IndexSpace::writeWords() {
  const bool HasAxis = Stage.Axis != detail::all_axes;
  const std::size_t Slots = Stage.Extents.size() - HasAxis, Unused = Slots - Rank;
  for (std::size_t Slot = 1; Slot < Slots; ++Slot)
    writeDivisor(Slot < Unused ? 1 : std::max<std::int64_t>(Axes[Slot - Unused].Extent, 1),
                 Words.subspan(divisorWord(Slot)));

  for (const Operand &O : Stage.Operands) {
    if (O.Strides.empty())
      continue;
    for (std::size_t Slot = 0; Slot < Slots; ++Slot)
      Words[O.StrideWord + Slot] = Slot < Unused ? 0 : strideOf(O, Axes[Slot - Unused]);
    if (HasAxis)
      Words[O.StrideWord + Slots] = Sizes[O.Strides[Stage.Axis]];
  }
}

bool IndexSpace::hasRows() const {
  const Axis Own{0, static_cast<std::size_t>(Stage.Axis)};
  return Rank == 0 || stepCost(Own, true) <= stepCost(Axes[Rank - 1], true);
}

std::uint64_t IndexSpace::tileIfTransposed(std::uint32_t Side) {
  // Narrower than this, most of a tile is empty, and the cache turns the few rows well enough.
  constexpr std::int64_t LeastExtent = 16;
  if (Rank < 2 || Axes[Rank - 1].Extent < LeastExtent)
    return 0;
  auto RunsAlong = [&](const Axis &Candidate) {
    return Candidate.Extent >= LeastExtent &&
           std::ranges::any_of(Stage.Operands, [&](const Operand &O) {
             return O.Buffer != NoBuffer && !O.IsWritten && std::abs(strideOf(O, Candidate)) == 1 &&
                    std::abs(strideOf(O, Axes[Rank - 1])) >= LeastExtent;
           });
  };
  Axis *const Last = &Axes[Rank - 1], *const Found = std::find_if(Axes.data(), Last, RunsAlong);
  if (Found == Last || count() == 0)
    return 0;
  std::rotate(Found, Found + 1, Last);
  Words[TiledRowsWord] = Last[-1].Extent;
  Words[LengthWord] = Last->Extent;
  std::uint64_t Tiles = 1;
  for (Axis &Each : std::span(Axes).first(Rank)) {
    if (&Each >= Last - 1)
      Each.Extent = (Each.Extent + Side - 1) / Side;
    Tiles *= Each.Extent;
  }
  writeWords();
  return Tiles;
}

std::uint64_t IndexSpace::partsInRow(std::uint64_t Part) const {
  constexpr std::uint64_t LeastRows = 32;
  const std::uint64_t Row = neighbours();
  return Row * LeastRows > count() ? 1 : std::max<std::uint64_t>((Row + Part / 2) / Part, 1);
}

bool IndexSpace::linesDiffer() const {
  return Rank > 0 && std::ranges::any_of(Stage.Operands, [&](const Operand &O) {
           return O.IsVector && strideOf(O, Axes[Rank - 1]) != 0;
         });
}

std::uint64_t IndexSpace::groupLines(std::uint64_t Abreast) {
  const std::uint64_t Lines = neighbours(), Groups = (Lines + Abreast - 1) / Abreast;
  Words[AbreastWord] = Abreast;
  Words[TiledRowsWord] = Lines;
  if (Rank > 1) {
    Axes[Rank - 1].Extent = static_cast<std::int64_t>(Groups);
    writeWords();
  }
  return count() / Lines * Groups;
}

bool IndexSpace::hasVectors(const Operand &O, std::size_t Slot, std::uint32_t Width) const {
  std::uint64_t Addresses = Words[O.Word];
  for (std::size_t Other = 0; Other < O.Strides.size(); ++Other)
    Addresses |= Other == Slot ? 0 : Words[O.StrideWord + Other] * O.ElementBytes;
  return Words[O.StrideWord + Slot] == 1 && Addresses % vectorAlignment(O.ElementBytes, Width) == 0;
}

bool IndexSpace::allowsVectors(std::uint32_t Width) const {
  // A vector must not cross the end of a row. One row alone may have a ragged end.
  if (Stage.Axis != detail::all_axes ? Sizes[Stage.Extents[Stage.Axis]] % Width != 0
                                     : Rank > 1 && Axes[Rank - 1].Extent % Width != 0)
    return false;
  return std::ranges::all_of(Stage.Operands, [&](const Operand &O) {
    if (O.Strides.empty() || O.Buffer == NoBuffer)
      return true;
    const std::size_t Last = O.Strides.size() - 1;
    return O.IsVector ? hasVectors(O, Last, Width) : Words[O.StrideWord + Last] == 0;
  });
}

bool IndexSpace::allowsVectorsOfLines(std::uint32_t Width) const {
  return Rank > 0 && neighbours() % Width == 0 &&
         std::ranges::all_of(Stage.Operands, [&](const Operand &O) {
           return !O.IsVector || O.IsSameForAllLines || hasVectors(O, O.Strides.size() - 2, Width);
         });
}

} // namespace axle::format1
