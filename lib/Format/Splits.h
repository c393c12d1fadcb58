// How the ranks share a kernel whose arrays are split among them by rows.
//
// All sizes are those of the whole arrays, but for `OfPiece` and `OfShard`. A rank runs a stage on
// some *pieces* of one axis, and each piece sees a split array through *windows*: buffers that hold
// just the rows that it reaches.
#pragma once

#include "SizeProgram.h"

#include <axle/detail/protocol.h>

namespace axle::format {

/// What `SizeOp::OfPiece` tells. Outside its stage, it is that of the rank's first piece, or 0.
enum class PieceFact : std::uint8_t {
  First,
  Count,
  Number, // among those of all ranks, in the axis's order
  Total,
};

/// What `SizeOp::OfShard` tells of the rows that a buffer holds.
enum class ShardFact : std::uint8_t { First, Count };

/// Where a buffer's rows are.
enum class Spread : std::uint8_t {
  Whole,     // each rank has all
  ByExtent,  // split as every array with so many rows is
  AsWritten, // each is on the rank that computes it
};

/// Takes a number `v` to `Base + Scale * (the place among Length that stands for v)`.
struct RowStep {
  detail::beyond Edge = detail::beyond::fill;
  SizeId Length = 0, Scale = OneSize, Base = 0;

  bool operator==(const RowStep &) const = default;
};

/// Place `i` of an axis reaches the numbers from `(Step * i + Low) / Divisor` to the same with
/// `High`. A window is indexed by those. `Then` turns each into a row, which need not exist.
struct RowMap {
  SizeId Step = 0, Low = 0, High = 0, Divisor = OneSize;
  std::vector<RowStep> Then{};

  bool operator==(const RowMap &) const = default;
  template <typename Self, typename Visitor> static void forEachSize(Self &Map, Visitor Visit) {
    for (auto *Id : {&Map.Step, &Map.Low, &Map.High, &Map.Divisor})
      Visit(*Id);
    for (auto &Each : Map.Then)
      for (auto *Id : {&Each.Length, &Each.Scale, &Each.Base})
        Visit(*Id);
  }
};

/// A place goes to each rank that would hold a row which it reaches, of an array with so many.
struct Owner {
  RowMap Reach;
  SizeId Rows = 0;

  bool operator==(const Owner &) const = default;
};

struct Window {
  std::uint32_t Buffer = 0; // whose `Index` is the split buffer
  RowMap Reach;
  bool IsWritten = false;
};

/// Of a stage.
struct Split {
  bool IsDivided = false; // else each rank runs all of it, as the one place 0
  bool IsInOnePiece = false;
  SizeId Length = OneSize; // of the divided axis
  Owner DividedBy;
  std::vector<Window> Windows;
  /// Whole buffers, of which each piece writes the row of its number. Afterwards all ranks get all.
  std::vector<std::uint32_t> Collected;

  template <typename Self, typename Visitor> static void forEachSize(Self &Stage, Visitor Visit) {
    Visit(Stage.Length);
    Visit(Stage.DividedBy.Rows);
    RowMap::forEachSize(Stage.DividedBy.Reach, Visit);
    for (auto &Each : Stage.Windows)
      RowMap::forEachSize(Each.Reach, Visit);
  }
};

} // namespace axle::format
