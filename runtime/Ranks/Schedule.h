// What one rank does to run a block on sharded arrays. Every rank works out what all the others
// need of it, so nothing is asked for.
#pragma once

#include "Exchange.h"
#include "Format/Image.h"
#include "Partition.h"

namespace axle::runtime {

struct Piece {
  struct Window {
    Span Numbers;
    Place Memory; // the rank's own rows if they are all that it shows, and else a copy
  };

  Span Places;
  std::int64_t Number = 0;
  std::vector<Window> Windows{};
  bool WaitsForOthers = false;
};

struct StageSchedule {
  /// Only the ends of a rank's places need others' rows. So the middle is a piece of its own, which
  /// reads in place and runs while the messages are on their way.
  std::vector<Piece> Pieces;
  std::int64_t AllPieces = 0;
  Exchange Halos;
  std::vector<Copy> WrittenCopies; // back to the rank's own rows
  Exchange Partials;
};

struct Schedule {
  Schedule() = default;
  Schedule(const format::Image &Plan, const format::Block &Part,
           std::span<const std::int64_t> Sizes, const Partitions &Layout, int OwnRank);

  /// All that a schedule depends on, which is the same on every rank.
  static void findKey(const format::Image &Plan, const format::Block &Part,
                      std::span<const std::int64_t> Sizes, const Partitions &Layout,
                      std::vector<std::int64_t> &Key);

  // From the block's first stage and buffer on.
  std::vector<StageSchedule> Stages;
  std::vector<Span> OwnRows;
  std::int64_t StagingBytes = 0, MailBytes = 0;
};

/// From buffer 0, which is split in one way, to the staging memory, which is split in another.
Exchange redistribution(const Partition &From, const Partition &To, std::int64_t RowBytes,
                        int OwnRank);

} // namespace axle::runtime
