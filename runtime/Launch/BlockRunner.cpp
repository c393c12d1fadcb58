#include "BlockRunner.h"

#include "Cuda/Graph.h"
#include "Cuda/Grid.h"
#include "DeviceCopy.h"
#include "Rules/Buffers.h"
#include "Transfer.h"

#include <algorithm>
#include <cstring>
#include <optional>

using namespace axle::format;

namespace axle::runtime {
namespace {

/// Temporaries up to this size lie in memory that the stream keeps, which saves two driver calls
/// each.
constexpr std::uint64_t SmallTemporaryBytes = 4096;
/// A stream does not keep more scratch than this between launches. Beside the caller's allocator
/// it keeps only as much as spares short launches a call of that.
constexpr std::uint64_t KeptScratchBytes = 16 << 20, KeptBesideCallerBytes = 256 << 10;

/// Enough for the vector variants, and for any element, whose alignment divides its size.
std::uint64_t alignmentOf(const Buffer &B) {
  return std::max(B.ElementBytes & -B.ElementBytes, 16U);
}

} // namespace

BlockRunner::~BlockRunner() {
  for (const LaunchSpace::Piece &Each : Space.Owned)
    if (!Each.IsCallers)
      Queue.free(Each.Address);
  Space.Owned.clear();
}

std::uint64_t BlockRunner::allocate(std::uint64_t Bytes) {
  LaunchSpace::Piece &New = Space.Owned.emplace_back(LaunchSpace::Piece{0, Bytes, false});
  New.Address = Caller && Bytes > 0 ? Caller->scratch(Bytes) : 0;
  New.IsCallers = New.Address != 0;
  return New.IsCallers ? New.Address : New.Address = Queue.allocate(Bytes);
}

/// Until the block has run. A size that grows from round to round is allocated only as it doubles.
CUdeviceptr BlockRunner::borrow(std::uint64_t Bytes) {
  if (Plan.Steps.empty() || Bytes == 0)
    return allocate(Bytes);
  std::optional<std::size_t> Best;
  std::uint64_t Outgrown = 0;
  for (std::size_t I = 0; I < Space.Owned.size(); ++I)
    if (const LaunchSpace::Piece &Each = Space.Owned[I]; Each.IsSpare && Each.Bytes < Bytes)
      Outgrown = std::max(Outgrown, Each.Bytes);
    else if (Each.IsSpare && (!Best || Each.Bytes < Space.Owned[*Best].Bytes))
      Best = I;
  if (!Best)
    allocate(std::max(Bytes, IsRepeated ? 2 * Outgrown : 0));
  LaunchSpace::Piece &Taken =
      Space.Owned[Borrowed.emplace_back(Best.value_or(Space.Owned.size() - 1))];
  Taken.IsSpare = false;
  return Taken.Address;
}

void BlockRunner::prepare(const Block &Part) {
  place(Part);
  chooseStages(Part.Stages);
}

void BlockRunner::runStage(std::uint32_t Index, Arguments Given) {
  Block Alone;
  Alone.Stages = {Index, Index + 1};
  chooseStages(Alone.Stages);
  run(Alone, Given);
}

void BlockRunner::copy(const region &From, const region &To) {
  if (To.size() > 0)
    copyApart(Queue, From, To);
}

std::int64_t BlockRunner::read(const region &Value) {
  std::int64_t Number = 0;
  download(Queue, Value, {reinterpret_cast<std::byte *>(&Number), Value.element_size});
  Queue.wait();
  return Number;
}

void BlockRunner::place(const Block &Part) {
  for (; !Borrowed.empty(); Borrowed.pop_back())
    Space.Owned[Borrowed.back()].IsSpare = true;
  IsRepeated = std::ranges::count(Prepared, Part.Sizes.First) > 0;
  if (!IsRepeated && !Plan.Steps.empty())
    Prepared.push_back(Part.Sizes.First);
  placeBuffers(Part.Buffers);
}

bool BlockRunner::isSmallTemporary(std::size_t Buffer) const {
  return Plan.Buffers[Buffer].Kind == BufferKind::Temporary &&
         Space.Bytes[Buffer] <= SmallTemporaryBytes;
}

void BlockRunner::placeBuffers(Range Buffers) {
  Space.Addresses.resize(Plan.Buffers.size());
  Space.Bytes.resize(Plan.Buffers.size());
  std::uint64_t SmallBytes = 0;
  for (const std::uint32_t I : Buffers.numbers()) {
    const Buffer &B = Plan.Buffers[I];
    std::uint64_t &Address = Space.Addresses[I];
    switch (B.Kind) {
    case BufferKind::Parameter:
      Address = addressOf(Space.Arrays[B.Index].data);
      break;
    case BufferKind::Temporary:
      Space.Bytes[I] = rangeOf(layoutOf(B, Space.Sizes)).size();
      Address = isSmallTemporary(I) ? roundUp(SmallBytes, alignmentOf(B))
                                    : placeTemporary(Buffers.First, I);
      if (isSmallTemporary(I))
        SmallBytes = Address + Space.Bytes[I];
      break;
    case BufferKind::ArrayResult:
      Address = placeArray(B);
      break;
    case BufferKind::ValueResult:
      Address = placeValue(B);
      break;
    case BufferKind::Window:
      Address = 0;
      break;
    }
  }

  // What the stream keeps may move for a later block, while a recording still names it.
  const CUdeviceptr SmallArea =
      Plan.Steps.empty() ? Queue.smallArea(SmallBytes) : borrow(SmallBytes);
  for (const std::uint32_t I : Buffers.numbers())
    if (SmallBytes > 0 && isSmallTemporary(I))
      Space.Addresses[I] += SmallArea;
}

CUdeviceptr BlockRunner::placeTemporary(std::uint32_t First, std::uint32_t New) {
  const std::optional Spare = findSpareTemporary(Plan, First, New, Space.Sizes, Space.Addresses);
  return Spare ? *Spare : borrow(Space.Bytes[New]);
}

CUdeviceptr BlockRunner::placeArray(const Buffer &B) {
  region &Array = slotOf(B, Results).array = layoutOf(B, Space.Sizes);
  Array.data = Caller ? Caller->result(B.Index, Array) : pointerTo(Queue.allocateArray(Array));
  return addressOf(Array.data);
}

/// In pinned memory if there is room, so that the wait is all that a value costs.
CUdeviceptr BlockRunner::placeValue(const Buffer &B) {
  if (!isLength(B, Results))
    if (const detail::result &Slot = slotOf(B, Results); leavesValuesOnDevice())
      return addressOf(Slot.value);
  ReturnsValues = true;
  const std::uint64_t Offset = roundUp(ValueBytes, alignmentOf(B));
  if (Offset + B.ElementBytes > Stream::ValueBytes)
    return allocate(B.ElementBytes);
  ValueBytes = Offset + B.ElementBytes;
  return addressOf(Queue.values()) + Offset;
}

void BlockRunner::chooseStages(Range Stages) {
  std::size_t AllWords = 0;
  for (const std::uint32_t I : Stages.numbers())
    AllWords += Plan.Stages[I].Words;
  Space.Words.assign(AllWords, 0);
  Space.Stages.resize(Plan.Stages.size());

  std::uint64_t *Words = Space.Words.data();
  std::uint64_t ScratchBytes = 0, ArenaBytes = 0;
  for (const std::uint32_t I : Stages.numbers()) {
    Space.Stages[I] =
        Code.choose(Queue.Gpu, I, Space.Sizes, Space.Addresses, {Words, Plan.Stages[I].Words});
    const StageCall &Call = Space.Stages[I].Call;
    ScratchBytes = std::max(ScratchBytes, Call.ScratchBytes);
    ArenaBytes = std::max(ArenaBytes, Call.ArenaBytes);
    Words += Plan.Stages[I].Words;
  }
  const std::uint64_t Kept = Caller ? KeptBesideCallerBytes : KeptScratchBytes;
  Scratch = Plan.Steps.empty() && ScratchBytes <= Kept ? Queue.scratch(ScratchBytes)
                                                       : borrow(ScratchBytes);
  Arena = Queue.Recorder ? recordedArena(ArenaBytes) : Queue.arena(ArenaBytes);
}

/// What is recorded repeats its epochs, so it cannot share the stream's arena.
CUdeviceptr BlockRunner::recordedArena(std::uint64_t Bytes) {
  if (Bytes <= OwnArenaBytes)
    return OwnArena;
  Bytes = std::max(Bytes, 2 * OwnArenaBytes);
  OwnArena = Queue.graph() ? Queue.graph()->zeros(Bytes) : allocate(Bytes);
  OwnArenaBytes = Bytes;
  if (!Queue.graph())
    AXLE_CHECKED(Queue.Gpu.Api, cuMemsetD8Async, OwnArena, 0, ArenaCounterBytes, Queue.Handle);
  return OwnArena;
}

void BlockRunner::run(const Block &Part, Arguments Given) try {
  std::uint64_t *Words = Space.Words.data();
  for (const std::uint32_t I : Part.Stages.numbers()) {
    if (Space.Stages[I].Code)
      runPasses(Plan.Stages[I], Space.Stages[I], Given, Words);
    Words += Plan.Stages[I].Words;
  }
} catch (...) {
  Queue.discardArena();
  throw;
}

void BlockRunner::runPasses(const Stage &S, const ChosenStage &Chosen, Arguments Given,
                            std::uint64_t *Words) {
  Words[ScratchWord] = Scratch;
  Words[ArenaWord] = Arena;
  Words[FaultRecordWord] = addressOf(Queue.faultRecord());
  Words[FirstSiteWord] = Code.Source.FirstSite;
  if (S.GuardWord)
    Words[S.GuardWord] = Guard;
  for (const auto &[Index, Word] : S.Values)
    std::memcpy(Words + Word, Given[Index].value, Plan.parameter(Index).Element.Bytes);

  const auto &[Call, Loaded] = Chosen;
  const Variant &V = S.Variants[Call.Variant];
  // Else the second round would take the first's totals for its own.
  if (Queue.Recorder && Call.ArenaBytes > ArenaCounterBytes)
    AXLE_CHECKED(Queue.Gpu.Api, cuMemsetD8Async, Arena, 0, Call.ArenaBytes, Queue.Recorder);
  std::optional<Slicer> Slices;
  if (Queue.Gpu.MaxLaunchMs > 0)
    Slices.emplace(Queue, Loaded->Speed, workOf(Plan, S, Given, Space.Sizes, Call.Blocks), V);
  for (std::uint32_t Pass = 0; Pass < Call.Passes; ++Pass) {
    Words[PassWord] = Pass;
    Words[EpochWord] = Queue.Recorder ? Pass + 1 : Queue.nextEpoch();
    const std::uint64_t End = Call.Blocks - (Pass + 1 == Call.Passes ? Call.IdleInLastPass : 0);
    for (std::uint64_t First = 0, Blocks = 0; First < End; First += Blocks) {
      Words[FirstBlockWord] = First;
      Blocks = std::min<std::uint64_t>(End - First, Queue.Gpu.MaxBlocks);
      if (Slices)
        Blocks = Slices->begin(Blocks);
      if (Call.ClusterBlocks > 1)
        Blocks = std::max<std::uint64_t>(Blocks / Call.ClusterBlocks, 1) * Call.ClusterBlocks;
      launchGrid(Queue,
                 {Loaded->Function, static_cast<unsigned>(Blocks), V.Threads,
                  V.SharedBytes + Call.MoreSharedBytes, Call.ClusterBlocks, Loaded->StartsEarly},
                 Words);
      BlocksQueued += Blocks;
      if (Slices)
        Slices->end(Blocks);
    }
  }
  Queue.noteLaunch(Code.Source);
}

} // namespace axle::runtime
