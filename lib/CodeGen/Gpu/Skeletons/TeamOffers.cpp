// The variants of the skeleton in Teams.cpp, and their grids.
#include "CodeGen/Gpu/Parts/Parking.h"
#include "Teams.h"

using namespace llvm;

namespace axlec {
namespace {

/// Columns lie side by side in the lanes: a sector's worth if they are few, and a block's if they
/// are very many, or if a team would have to scan them.
HostInt columnsAbreast(const Offers &Offered, unsigned Threads) {
  constexpr unsigned ManyColumns = 1 << 17;
  const HostInt Lines = Offered.Space.count();
  const HostInt Most =
      select(Lines <= Offered.Tuned.FewColumns, 8,
             select(Lines < ManyColumns && !Offered.S.KeepsOrder, WarpSize, Threads));
  return min(bitCeil(max(Lines, 1)), Most);
}

HostInt partsOfLine(const Offers &Offered, HostInt LineBlocks, HostInt Steps) {
  constexpr unsigned MostParts = 1024;
  const Tuning &Tuned = Offered.Tuned;
  const HostInt ForSpeed = select(
      LineBlocks >= (Offered.WrittenBytes ? Tuned.EnoughStoringBlocks : Tuned.EnoughTeamBlocks), 1,
      min(min(ceilDiv(Tuned.WantedTeamBlocks, LineBlocks), Steps / Tuned.LeastSteps), MostParts));
  return ceilDiv(Steps, ceilDiv(Steps, max(ForSpeed, ceilDiv(Steps, MostSteps))));
}

/// Gives the variant its grid.
TeamGeometry formTeams(const Offers &Offered, Variant &V, HostInt Spacing) {
  const Stage &S = Offered.S;
  const HostInt Lines = V.Space.count(), Length = max(V.Space.length(), 1);
  const HostInt Size = min(V.Threads / Spacing, bitCeil(ceilDiv(Length, V.Items)));
  const HostInt LineBlocks = ceilDiv(S.Bands ? V.Space.size(*S.Bands) : Lines, V.Threads / Size),
                Steps = ceilDiv(Length, Size * V.Items);
  const HostInt Parts = S.Bands ? Steps : partsOfLine(Offered, LineBlocks, Steps);

  V.Blocks = select(Offered.hasLines(), LineBlocks * Parts, 0);
  V.Passes = select(Parts > 1, S.Phases + 1, 1);
  if (effectsOf(S, true).empty() && !S.Bands)
    V.IdleInLastPass = LineBlocks * (Parts - 1);
  V.ScratchBytes = select(Parts > 1, Lines * Parts * bytesOfPartials(S), 0);
  return {Spacing, Size, Parts, S.Bands ? Parts.like(1) : ceilDiv(Steps, Parts)};
}

void emitWith(Variant &V, const TeamGeometry &Teams, bool HandsOn) {
  V.Emit = [=](StageCode &Code, const Variant &Shape) { emitTeams(Code, Shape, Teams, HandsOn); };
}

/// Sweeps that store would spill a few bytes for one more block.
bool isLightStore(const Offers &Offered) {
  constexpr unsigned MostCost = 160, MostParkedBytes = 12;
  const Stage &S = Offered.S;
  return !effectsOf(S, true).empty() && !S.Bands && Offered.Cost <= MostCost &&
         Offered.FoldedBytes <= 8 && Parking(S).BytesPerElement <= MostParkedBytes &&
         !addsToMemory(S);
}

} // namespace

void offerTeams(Offers &Offered) {
  const Tuning &Tuned = Offered.Tuned;
  const HostInt One = Offered.Host.number(1), HasRows = Offered.Space.hasRows();
  // Each thread exchanges one accumulator for each of its rows, through 32 KiB in all.
  const unsigned Largest = largestFoldGroup(Offered.S);
  const unsigned Threads = Largest <= 128 ? Tuned.TeamThreads : WarpSize;
  const unsigned Rows = std::min(Offered.Options.SmallTiles ? 2 : Tuned.TeamElements,
                                 (32u << 10) / Threads / Largest);

  const unsigned MostItems =
      Offered.S.Bands ? Tuned.ColumnTotalsBytes / Offered.accumulatorBytesOf(NodeKind::Bands) : 64;

  Variant &Strided = Offered.add("strided", Threads,
                                 Offered.copies(128 / Offered.Widest, std::min(Rows, MostItems)));
  const HostInt Abreast = min(columnsAbreast(Offered, Strided.Threads), Strided.Threads);
  emitWith(Strided, formTeams(Offered, Strided, select(HasRows, 1, Abreast)), /*HandsOn=*/true);
  Strided.BlocksToFit = isLightStore(Offered) ? 3 : 0;

  const unsigned Width = Offered.vectorWidth();
  if (Width == 1)
    return;
  // Narrow elements, and bands that store, are bound by instructions. Fewer threads with more
  // elements each then share a line's fixed work.
  const bool StoresInBands = Offered.S.Bands && sweepsAgain(Offered.S);
  const bool IsLarge = StoresInBands || (Offered.Widest == 2 && sweepsAgain(Offered.S));
  const unsigned Items = StoresInBands ? Offered.copies(Width * Rows, std::min(4 * MostItems, 32u))
                                       : Offered.copies(Width * std::min(Rows, Tuned.TeamVectors),
                                                        MostItems, IsLarge ? 2048 : 1024);
  Variant &Vector = Offered.add("vector", IsLarge ? std::max(Threads / 2, WarpSize) : Threads,
                                std::max(Width, Items), Width);
  Vector.requireVectors(Offered.Usual);
  Vector.IsPreferred = HasRows;
  const TeamGeometry Teams = formTeams(Offered, Vector, One);
  emitWith(Vector, Teams, /*HandsOn=*/false);

  // With one step no loop is left, so the registers are free for the line.
  if (any_of(planSweeps(Offered.S, true), [](const Sweep &Each) { return !Each.Kept.empty(); })) {
    Variant &Resident = Offered.All.emplace_back(Vector);
    Resident.Name = "resident";
    Resident.Applies = Vector.Applies && Teams.Parts * Teams.Steps == 1;
    emitWith(Resident, {One, Teams.Size, One, One}, /*HandsOn=*/true);
  }
  Vector.BlocksToFit = isLightStore(Offered) && !IsLarge ? 4 : 0;
  // The bands fill three blocks on each multiprocessor, where doubles would leave room for two.
  if (Offered.S.Bands && !StoresInBands && Offered.Widest == 8 && Offered.Cost <= 32)
    Vector.BlocksToFit = 3;
}

} // namespace axlec
