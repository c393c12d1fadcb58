// Which rank holds which rows, and which rows a stage's places reach.
#pragma once

#include "Format/Splits.h"

#include <algorithm>

namespace axle::runtime {

/// Neighbouring rows, or places along an axis.
struct Span {
  std::int64_t First = 0, End = 0;

  std::int64_t count() const { return std::max<std::int64_t>(End - First, 0); }
  bool contains(Span Other) const { return First <= Other.First && Other.End <= End; }
  friend Span operator&(Span A, Span B) {
    return {std::max(A.First, B.First), std::min(A.End, B.End)};
  }
  bool operator==(const Span &) const = default;
};

class Partition {
public:
  Partition() = default;
  explicit Partition(std::vector<Span> ByRank);

  Span of(int Rank) const { return ByRank[Rank]; }
  std::int64_t total() const { return InOrder.empty() ? 0 : of(InOrder.back()).End; }
  /// The ranks that have anything, from the one with the first row on.
  const std::vector<int> &ranksInOrder() const { return InOrder; }
  int ownerOf(std::int64_t Row) const;
  bool operator==(const Partition &) const = default;

private:
  std::vector<Span> ByRank;
  std::vector<int> InOrder;
};

/// The sharded arguments of a launch, which decide how all its arrays are split.
class Partitions {
public:
  /// \p Starts has the first row of each rank and then the end, for each argument; or null.
  Partitions(int Ranks, std::span<const std::int64_t *const> Starts);

  std::span<const std::int64_t> startsOf(std::size_t Index) const {
    return {Starts[Index], Starts[Index] + Ranks + 1};
  }
  Partition ofArgument(std::size_t Index) const;
  /// As the first argument with so many rows, or else in proportion to the first that has any.
  Partition ofRows(std::int64_t Rows) const;
  /// Adds all that the answers depend on.
  void appendTo(std::vector<std::int64_t> &Key) const;

  const int Ranks;

private:
  const std::span<const std::int64_t *const> Starts;
};

/// A `format::RowMap` with its values, for an array with so many rows.
class RowRule {
public:
  RowRule(const format::RowMap &Map, std::span<const std::int64_t> Sizes, std::int64_t Rows);

  bool isFixed() const { return Step == 0; }
  /// Whether no two places reach one row.
  bool keepsPlacesApart() const { return Divisor == 1 && High - Low < std::abs(Step); }

  /// The numbers by which a window for these places is indexed.
  Span reach(Span Places) const;
  /// Those of the places that reach only these numbers.
  Span placesWithin(Span Places, Span Numbers) const;
  /// Gives each rank the places that reach its rows. The rule must pass no edge.
  Partition divide(std::int64_t Places, const Partition &Rows, int Ranks) const;

  /// The rows of some neighbouring numbers: equally far apart, and all on one rank.
  struct Run {
    Span Numbers;
    std::int64_t Row = 0, Step = 0;
    int Owner = -1; // if they do not exist

    bool isPlainOn(int Rank) const { return Owner == Rank && (Step == 1 || Numbers.count() == 1); }
  };
  std::vector<Run> runsOf(Span Numbers, const Partition &Rows) const;

private:
  struct Edge {
    detail::beyond How;
    std::int64_t Length, Scale = 1, Base = 0;
  };

  Run firstRun(Span Numbers, const Partition &Rows) const;

  std::int64_t Step, Low, High, Divisor;
  std::vector<Edge> Then; // and last the array's own ends
};

} // namespace axle::runtime
