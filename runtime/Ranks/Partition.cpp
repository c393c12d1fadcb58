#include "Partition.h"

#include <functional>
#include <ranges>

namespace axle::runtime {
namespace {

using detail::beyond;

std::int64_t floorDivide(std::int64_t A, std::int64_t B) { return A / B - (A % B < 0); }

/// The first place at which \p IsBefore no longer holds.
template <typename Test> std::int64_t endOfRun(Span Places, Test IsBefore) {
  const auto All = std::views::iota(Places.First, Places.First + Places.count());
  return Places.First + (std::ranges::partition_point(All, IsBefore) - All.begin());
}

/// Where an edge rule is a straight line, and the place that it gives for one number there.
struct Stretch {
  Span Numbers;
  std::int64_t Place, Slope;
};

/// Nothing but the numbers count where `fill` has no place.
Stretch stretchAround(std::int64_t At, beyond How, std::int64_t Length) {
  constexpr std::int64_t Far = INT64_MAX / 2;
  if (How == beyond::fill || How == beyond::edge || Length <= 1)
    return At < 0         ? Stretch{{-Far, 0}, 0, 0}
           : At >= Length ? Stretch{{Length, Far}, Length - 1, 0}
                          : Stretch{{0, std::min(Length, Far)}, At, 1};
  const std::int64_t Leg = How == beyond::wrap ? Length : Length - 1, Turn = floorDivide(At, Leg);
  const Span Numbers{Turn * Leg, (Turn + 1) * Leg};
  return How == beyond::reflect && Turn % 2 != 0 ? Stretch{Numbers, Numbers.End - At, -1}
                                                 : Stretch{Numbers, At - Numbers.First, 1};
}

} // namespace

Partition::Partition(std::vector<Span> Given) : ByRank(std::move(Given)) {
  for (int Rank = 0; Rank < std::ssize(ByRank); ++Rank)
    if (of(Rank).count() > 0)
      InOrder.push_back(Rank);
    else
      ByRank[Rank] = {};
  std::ranges::sort(InOrder, {}, [&](int Rank) { return std::pair(of(Rank).First, Rank); });
}

int Partition::ownerOf(std::int64_t Row) const {
  return *std::ranges::partition_point(InOrder, [&](int Rank) { return of(Rank).End <= Row; });
}

Partitions::Partitions(int Ranks, std::span<const std::int64_t *const> Starts)
    : Ranks(Ranks), Starts(Starts) {}

Partition Partitions::ofArgument(std::size_t Index) const {
  std::vector<Span> ByRank(Ranks);
  for (int Rank = 0; Rank < Ranks; ++Rank)
    ByRank[Rank] = {Starts[Index][Rank], Starts[Index][Rank + 1]};
  return Partition(std::move(ByRank));
}

Partition Partitions::ofRows(std::int64_t Rows) const {
  auto Model =
      std::ranges::find_if(Starts, [&](auto *Each) { return Each && Each[Ranks] == Rows; });
  if (Model == Starts.end())
    Model = std::ranges::find_if(Starts, [&](auto *Each) { return Each && Each[Ranks] > 0; });
  auto StartOf = [&](int Rank) {
    __extension__ using Wide = __int128;
    const Wide All = std::max<std::int64_t>(Rows, 0);
    return static_cast<std::int64_t>(
        Model == Starts.end() ? All * Rank / Ranks : All * (*Model)[Rank] / (*Model)[Ranks]);
  };
  std::vector<Span> ByRank(Ranks);
  for (int Rank = 0; Rank < Ranks && Rows > 0; ++Rank)
    ByRank[Rank] = {StartOf(Rank), StartOf(Rank + 1)};
  return Partition(std::move(ByRank));
}

void Partitions::appendTo(std::vector<std::int64_t> &Key) const {
  for (const std::int64_t *Each : Starts)
    if (Each)
      Key.insert(Key.end(), Each, Each + Ranks + 1);
}

/// The bounds make no sense if the stage's other axes are empty.
RowRule::RowRule(const format::RowMap &Map, std::span<const std::int64_t> Sizes, std::int64_t Rows)
    : Step(Sizes[Map.Step]), Low(Sizes[Map.Low]), High(std::max(Sizes[Map.High], Low)),
      Divisor(std::max<std::int64_t>(Sizes[Map.Divisor], 1)) {
  for (const auto &[How, Length, Scale, Base] : Map.Then)
    Then.push_back({How, Sizes[Length], Sizes[Scale], Sizes[Base]});
  Then.push_back({beyond::fill, Rows});
}

Span RowRule::reach(Span Places) const {
  if (Places.count() == 0)
    return {};
  const std::int64_t A = Step * Places.First, B = Step * (Places.End - 1);
  return {floorDivide(std::min(A, B) + Low, Divisor),
          floorDivide(std::max(A, B) + High, Divisor) + 1};
}

Span RowRule::placesWithin(Span Places, Span Numbers) const {
  auto IsBelow = [&](std::int64_t Place) {
    return reach({Place, Place + 1}).First < Numbers.First;
  };
  auto IsAbove = [&](std::int64_t Place) { return reach({Place, Place + 1}).End > Numbers.End; };
  return Step >= 0 ? Span{endOfRun(Places, IsBelow), endOfRun(Places, std::not_fn(IsAbove))}
                   : Span{endOfRun(Places, IsAbove), endOfRun(Places, std::not_fn(IsBelow))};
}

Partition RowRule::divide(std::int64_t Places, const Partition &Rows, int Ranks) const {
  std::vector<Span> ByRank(Ranks);
  const Span All{0, Places};
  const Edge &Line = Then.front();
  // The first and the last row of a place, or the nearest that exist.
  auto RowsOf = [&](std::int64_t Place) {
    auto Row = [&](std::int64_t Number) {
      return std::clamp<std::int64_t>(Line.Base + Line.Scale * Number, 0, Rows.total() - 1);
    };
    const Span Numbers = reach({Place, Place + 1});
    return std::minmax({Row(Numbers.First), Row(Numbers.End - 1)});
  };
  if (Rows.total() == 0)
    ByRank.front() = All;
  for (const int Rank : Rows.ranksInOrder()) {
    auto IsBelow = [&](std::int64_t Place) { return RowsOf(Place).second < Rows.of(Rank).First; };
    auto IsAbove = [&](std::int64_t Place) { return RowsOf(Place).first >= Rows.of(Rank).End; };
    ByRank[Rank] = (Step < 0) == (Line.Scale < 0)
                       ? Span{endOfRun(All, IsBelow), endOfRun(All, std::not_fn(IsAbove))}
                       : Span{endOfRun(All, IsAbove), endOfRun(All, std::not_fn(IsBelow))};
  }
  return Partition(std::move(ByRank));
}

RowRule::Run RowRule::firstRun(Span Numbers, const Partition &Rows) const {
  Run Result{Numbers, Numbers.First, 1};
  auto StayIn = [&](Span Allowed) {
    if (Result.Step == 0)
      return;
    const std::int64_t Last = Result.Step > 0 ? Allowed.End - 1 : Allowed.First;
    Result.Numbers.End =
        Numbers.First + std::min(Result.Numbers.count(), (Last - Result.Row) / Result.Step + 1);
  };
  for (const auto &[How, Length, Scale, Base] : Then) {
    const Stretch Here = stretchAround(Result.Row, How, Length);
    StayIn(Here.Numbers);
    if (Length <= 0 || (How == beyond::fill && Here.Slope == 0))
      return Result;
    Result.Row = Base + Scale * Here.Place;
    Result.Step *= Here.Slope * Scale;
  }
  Result.Owner = Rows.ownerOf(Result.Row);
  StayIn(Rows.of(Result.Owner));
  return Result;
}

std::vector<RowRule::Run> RowRule::runsOf(Span Numbers, const Partition &Rows) const {
  std::vector<Run> All;
  for (; Numbers.count() > 0; Numbers.First = All.back().Numbers.End)
    All.push_back(firstRun(Numbers, Rows));
  return All;
}

} // namespace axle::runtime
