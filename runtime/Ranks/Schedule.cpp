#include "Schedule.h"

#include "Memory/Strides.h"

#include <axle/error.h>

#include <climits>

using namespace axle::format;

namespace axle::runtime {
namespace {

using SizeValues = std::span<const std::int64_t>;

std::int64_t aligned(std::int64_t Bytes) { return static_cast<std::int64_t>(roundUp(Bytes, 256)); }

std::int64_t rowBytesOf(const Buffer &B, SizeValues Sizes) {
  std::int64_t Bytes = B.ElementBytes;
  for (const SizeId Id : B.Extents | std::views::drop(1))
    Bytes *= std::max<std::int64_t>(Sizes[Id], 0);
  return Bytes;
}

class StagePlanner {
public:
  StagePlanner(const Image &Plan, const Split &Asked, SizeValues Sizes, const Partitions &Layout,
               int OwnRank, std::map<std::uint32_t, Partition> &Held)
      : Plan(Plan), Asked(Asked), Sizes(Sizes), Ranks(Layout.Ranks), OwnRank(OwnRank),
        Places(divide(Layout)), Halos(OwnRank) {
    for (const Window &W : Asked.Windows) {
      const std::uint32_t Index = Plan.Buffers[W.Buffer].Index;
      const Buffer &B = Plan.Buffers[Index];
      if (W.IsWritten && B.Lies == Spread::AsWritten)
        Held[Index] = Places;
      Sources.push_back({Index, Held[Index], RowRule(W.Reach, Sizes, Held[Index].total()),
                         rowBytesOf(B, Sizes), W.IsWritten});
    }
  }

  StageSchedule run() {
    std::vector<Span> Numbers(Ranks);
    for (const int Rank : Places.ranksInOrder()) {
      std::int64_t Staged = 0;
      Numbers[Rank].First = Result.AllPieces;
      for (const Span Part : piecesOf(Rank))
        if (Part.count() > 0)
          addPiece(Rank, Part, Staged);
      Numbers[Rank].End = Result.AllPieces;
      if (Rank == OwnRank)
        StagingBytes = Staged;
    }
    Result.Halos = std::move(Halos).finish();
    collect(Numbers);
    return std::move(Result);
  }

  std::int64_t StagingBytes = 0;

private:
  struct Source {
    std::uint32_t Buffer;
    const Partition &Rows;
    RowRule Rule;
    std::int64_t RowBytes;
    bool IsWritten;
  };

  Partition divide(const Partitions &Layout) const {
    if (!Asked.IsDivided)
      return Partition(std::vector(Ranks, Span{0, 1}));
    const std::int64_t Rows = Sizes[Asked.DividedBy.Rows];
    return RowRule(Asked.DividedBy.Reach, Sizes, Rows)
        .divide(Sizes[Asked.Length], Layout.ofRows(Rows), Ranks);
  }

  /// The places at which a window shows only rows of the rank's own, in their order.
  static Span plainPlaces(const Source &S, Span Own, int Rank) {
    Span Longest;
    for (const RowRule::Run &Each : S.Rule.runsOf(S.Rule.reach(Own), S.Rows))
      if (Each.isPlainOn(Rank) && Each.Numbers.count() > Longest.count())
        Longest = Each.Numbers;
    return Longest.count() > 0 ? S.Rule.placesWithin(Own, Longest) : Span{};
  }

  std::vector<Span> piecesOf(int Rank) const {
    const Span Own = Places.of(Rank);
    Span Middle = Own;
    for (const Source &S : Sources) {
      if (S.Rule.isFixed() || Asked.IsInOnePiece)
        continue;
      const Span Plain = plainPlaces(S, Own, Rank);
      // One piece's copy of a row would undo what the next wrote to it.
      if (S.IsWritten && Plain != Own && !S.Rule.keepsPlacesApart())
        return {Own};
      if (2 * (Middle & Plain).count() >= Own.count())
        Middle = Middle & Plain;
    }
    return {{Own.First, Middle.First}, Middle, {Middle.End, Own.End}};
  }

  void addPiece(int Rank, Span Part, std::int64_t &Staged) {
    Piece New{Part, Result.AllPieces++};
    for (const Source &S : Sources) {
      const Span Numbers = S.Rule.reach(Part);
      const std::vector Runs = S.Rule.runsOf(Numbers, S.Rows);
      auto AtOwner = [&](const RowRule::Run &Each) {
        return Place{S.Buffer, (Each.Row - S.Rows.of(Each.Owner).First) * S.RowBytes,
                     Each.Step * S.RowBytes};
      };
      // The one row that all places read may be the one that is written, under another name.
      if (Runs.size() == 1 && Runs.front().isPlainOn(Rank) && (S.IsWritten || !S.Rule.isFixed())) {
        New.Windows.push_back({Numbers, AtOwner(Runs.front())});
        continue;
      }
      New.Windows.push_back({Numbers, {Place::Staging, Staged}});
      for (const RowRule::Run &Each : Runs) {
        if (Each.Owner < 0)
          continue;
        const Place InWindow{
            Place::Staging, Staged + (Each.Numbers.First - Numbers.First) * S.RowBytes, S.RowBytes};
        Halos.add(Each.Owner, Rank, {AtOwner(Each), InWindow, Each.Numbers.count(), S.RowBytes});
        New.WaitsForOthers |= Each.Owner != Rank;
        if (S.IsWritten && Each.Owner == Rank && Rank == OwnRank)
          Result.WrittenCopies.push_back(
              {InWindow, AtOwner(Each), Each.Numbers.count(), S.RowBytes});
      }
      Staged += aligned(Numbers.count() * S.RowBytes);
    }
    if (Rank == OwnRank)
      Result.Pieces.push_back(std::move(New));
  }

  /// Each rank gives the same number of bytes, since that is what collectives do fastest.
  void collect(const std::vector<Span> &Numbers) {
    Exchange &All = Result.Partials;
    const std::int64_t Most = std::ranges::max(Numbers, {}, &Span::count).count();
    auto ShareOf = [&](std::uint32_t Index) {
      return static_cast<std::int64_t>(roundUp(Most * rowBytesOf(Plan.Buffers[Index], Sizes), 16));
    };
    for (const std::uint32_t Index : Asked.Collected)
      All.BytesForAll += ShareOf(Index);
    if (All.BytesForAll > INT_MAX)
      throw error(errc::shape, "each rank would give the others over 2 GiB of partial results");
    All.MailBytes = All.BytesForAll * (Ranks + 1);

    std::int64_t Offset = 0;
    for (const std::uint32_t Index : Asked.Collected) {
      const std::int64_t RowBytes = rowBytesOf(Plan.Buffers[Index], Sizes);
      const Span Own = Numbers[OwnRank];
      All.Before.push_back(
          {{Index, Own.First * RowBytes}, {Place::Mail, Offset}, 1, Own.count() * RowBytes});
      // Neighbouring ranks with as many pieces take one copy.
      for (int Rank = 0, Next = 1; Rank < Ranks; Rank = Next++) {
        const Span First = Numbers[Rank];
        const std::int64_t Step = Next < Ranks ? Numbers[Next].First - First.First : 0;
        while (Next < Ranks && Numbers[Next].count() == First.count() &&
               Numbers[Next].First == First.First + Step * (Next - Rank))
          ++Next;
        All.After.push_back({{Place::Mail, All.BytesForAll * (Rank + 1) + Offset, All.BytesForAll},
                             {Index, First.First * RowBytes, Step * RowBytes},
                             Next - Rank,
                             First.count() * RowBytes});
      }
      Offset += ShareOf(Index);
    }
  }

  const Image &Plan;
  const Split &Asked;
  const SizeValues Sizes;
  const int Ranks, OwnRank;
  const Partition Places;
  std::vector<Source> Sources; // by window
  ExchangeBuilder Halos;
  StageSchedule Result;
};

} // namespace

Schedule::Schedule(const Image &Plan, const Block &Part, SizeValues Sizes, const Partitions &Layout,
                   int OwnRank)
    : OwnRows(Part.Buffers.numbers().size()) {
  std::map<std::uint32_t, Partition> Held;
  for (const std::uint32_t Index : Part.Buffers.numbers())
    if (const Buffer &B = Plan.Buffers[Index]; B.Lies == Spread::ByExtent)
      Held[Index] = Layout.ofRows(Sizes[B.WholeRows]);
  for (const std::uint32_t Index : Part.Stages.numbers()) {
    StagePlanner Planner(Plan, Plan.Splits[Index], Sizes, Layout, OwnRank, Held);
    const StageSchedule &New = Stages.emplace_back(Planner.run());
    StagingBytes = std::max(StagingBytes, Planner.StagingBytes);
    MailBytes = std::max({MailBytes, New.Halos.MailBytes, New.Partials.MailBytes});
  }
  for (const auto &[Index, Rows] : Held)
    OwnRows[Index - Part.Buffers.First] = Rows.of(OwnRank);
}

void Schedule::findKey(const Image &Plan, const Block &Part, SizeValues Sizes,
                       const Partitions &Layout, std::vector<std::int64_t> &Key) {
  Key.clear();
  Layout.appendTo(Key);
  for (const std::uint32_t Index : Part.Buffers.numbers())
    if (const Buffer &B = Plan.Buffers[Index]; B.Lies != Spread::Whole)
      Key.insert(Key.end(), {Sizes[B.WholeRows], rowBytesOf(B, Sizes)});
  for (const std::uint32_t Index : Part.Stages.numbers()) {
    Split::forEachSize(Plan.Splits[Index], [&](SizeId Id) { Key.push_back(Sizes[Id]); });
    for (const std::uint32_t Each : Plan.Splits[Index].Collected)
      Key.push_back(rowBytesOf(Plan.Buffers[Each], Sizes));
  }
}

Exchange redistribution(const Partition &From, const Partition &To, std::int64_t RowBytes,
                        int OwnRank) {
  ExchangeBuilder Result(OwnRank);
  auto Add = [&](int Giver, int Taker) {
    const Span Rows = From.of(Giver) & To.of(Taker);
    Result.add(Giver, Taker,
               {{0, (Rows.First - From.of(Giver).First) * RowBytes},
                {Place::Staging, (Rows.First - To.of(Taker).First) * RowBytes},
                1,
                Rows.count() * RowBytes});
  };
  for (const int Taker : To.ranksInOrder())
    Add(OwnRank, Taker);
  for (const int Giver : From.ranksInOrder())
    if (Giver != OwnRank)
      Add(Giver, OwnRank);
  return std::move(Result).finish();
}

} // namespace axle::runtime
