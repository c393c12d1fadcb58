#include "SharedMemory.h"

namespace axle::sim {

void SharedMemory::reset(unsigned Size, Random &Noise) {
  Bytes.resize(Size);
  Noise.poison(Bytes);
  if (Histories.size() != Size) {
    Histories.resize(Size);
    forget();
  }
  // Orders all that the previous block did before this one, more cheaply than clearing would.
  syncBlock();
}

void SharedMemory::forget() {
  std::ranges::fill(Histories, History{});
  WarpSyncTimes = {};
  Clock = BlockSyncTime = 1;
}

uint32_t SharedMemory::tick() {
  if (++Clock >> TimeBits)
    forget();
  return Clock;
}

bool SharedMemory::isOrdered(Stamp Earlier, Stamp Now) const {
  return Earlier.Time < BlockSyncTime || Earlier.Thread == Now.Thread ||
         (Earlier.warp() == Now.warp() && Earlier.Time < WarpSyncTimes[Now.warp()]);
}

void SharedMemory::add(Witnesses &Set, Stamp Now) const {
  bool SpansWarps = Set.Other.Time >= BlockSyncTime && Set.Other.warp() != Now.warp();
  if (!SpansWarps && Set.Latest.Thread != Now.Thread)
    Set.Other = Set.Latest;
  Set.Latest = Now;
}

std::optional<SharedMemory::Race> SharedMemory::recordByte(unsigned Offset, Stamp Now,
                                                           AccessKind Kind) {
  History &Past = Histories[Offset];
  if (!isOrdered(Past.Write, Now))
    return Race{Offset, Past.Write.Thread, AccessKind::Write};
  if (isWrite(Kind))
    for (Stamp Read : {Past.Reads.Latest, Past.Reads.Other})
      if (!isOrdered(Read, Now))
        return Race{Offset, Read.Thread, AccessKind::Read};
  if (!isAtomic(Kind))
    for (Stamp Update : {Past.AtomicWrites.Latest, Past.AtomicWrites.Other})
      if (!isOrdered(Update, Now))
        return Race{Offset, Update.Thread, AccessKind::AtomicWrite};

  if (Kind == AccessKind::Write)
    Past.Write = Now;
  else if (Kind == AccessKind::Read)
    add(Past.Reads, Now);
  else if (Kind == AccessKind::AtomicWrite)
    add(Past.AtomicWrites, Now);
  return std::nullopt;
}

std::optional<SharedMemory::Race> SharedMemory::record(unsigned Offset, unsigned Size,
                                                       unsigned Thread, AccessKind Kind) {
  for (unsigned End = Offset + Size; Offset < End;) {
    // Neighbouring bytes mostly share their history, and then they share the verdict too.
    unsigned RunEnd = Offset + 1;
    while (RunEnd < End && !std::memcmp(&Histories[RunEnd], &Histories[Offset], sizeof(History)))
      ++RunEnd;
    if (auto Found = recordByte(Offset, {Clock, Thread}, Kind))
      return Found;
    std::fill_n(Histories.begin() + Offset + 1, RunEnd - Offset - 1, Histories[Offset]);
    Offset = RunEnd;
  }
  return std::nullopt;
}

} // namespace axle::sim
