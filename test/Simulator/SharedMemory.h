// A block's shared memory, with a race detector that does not depend on the order of execution.

#pragma once

#include "Access.h"
#include "Random.h"
#include "Settings.h"

#include <array>
#include <optional>
#include <vector>

namespace axle::sim {

class SharedMemory {
public:
  struct Race {
    unsigned Offset;
    unsigned Thread;
    AccessKind Kind;
  };

  /// Poisons the contents and forgets all accesses.
  void reset(unsigned Size, Random &Noise);

  unsigned size() const { return Bytes.size(); }
  std::byte *at(unsigned Offset) { return &Bytes[Offset]; }

  /// Notes an access, and returns an earlier one that conflicts with it and is not ordered before.
  std::optional<Race> record(unsigned Offset, unsigned Size, unsigned Thread, AccessKind Kind);

  void syncBlock() { BlockSyncTime = tick(); }
  void syncWarp(unsigned Warp) { WarpSyncTimes[Warp] = tick(); }

private:
  static constexpr unsigned TimeBits = 22;

  /// Who made an access, and after how many synchronisations. Time 0 precedes everything.
  struct Stamp {
    uint32_t Time : TimeBits;
    uint32_t Thread : 32 - TimeBits;

    unsigned warp() const { return Thread / WarpSize; }
  };

  /// Stands for any number of accesses that do not conflict with each other. If one of them races
  /// with a later access, so does one of these two, as they differ in warp if any two do, and
  /// failing that in lane.
  struct Witnesses {
    Stamp Latest, Other;
  };

  struct History {
    Stamp Write;
    Witnesses Reads, AtomicWrites;
  };

  uint32_t tick();
  void forget();
  bool isOrdered(Stamp Earlier, Stamp Now) const;
  void add(Witnesses &Set, Stamp Now) const;
  std::optional<Race> recordByte(unsigned Offset, Stamp Now, AccessKind Kind);

  std::vector<std::byte> Bytes;
  std::vector<History> Histories;
  uint32_t Clock = 0;
  uint32_t BlockSyncTime = 0;
  std::array<uint32_t, MaxWarpsPerBlock> WarpSyncTimes{};
};

} // namespace axle::sim
