#include "Primitives.h"

#include "GlobalMemory.h"
#include "Graphics.h"
#include "Scheduler.h"

#include <axle/half.h>

#include <cinttypes>
#include <cmath>
#include <numeric>

/// Lowered code is not optimised, so a return address stands for one call in the IR.
#define CALL_SITE(Name) (Site{__builtin_return_address(0), Name})

namespace axle::sim {
namespace {

struct Execution {
  const Launch &Work;
  Scheduler Threads;
  GlobalMemory Global;
  /// The target of the atomic access under way, and what it held before.
  std::span<const std::byte> AtomicTarget;
  std::array<std::byte, 16> AtomicBefore;
  std::string Explanation;
};

Execution *Current = nullptr;

Scheduler &threads() { return Current->Threads; }

// Memory

struct Request {
  uint64_t Address, Size;
  AccessKind Kind;

  [[noreturn]] void refuse(CUresult Code, const char *Why) const {
    threads().fault(Code, "%s of %" PRIu64 " bytes at 0x%" PRIx64 " is %s", nameOf(Kind), Size,
                    Address, Why);
  }

  void checkAlignment(uint32_t Alignment) const {
    if (Address & (Alignment - 1))
      threads().fault(CUDA_ERROR_MISALIGNED_ADDRESS,
                      "%s of %" PRIu64 " bytes at 0x%" PRIx64 " is misaligned: it claims %u",
                      nameOf(Kind), Size, Address, Alignment);
  }

  void checkBounds(Extent Bounds, const char *Memory) const {
    if (!Bounds.holds(Address, Size))
      threads().fault(CUDA_ERROR_ILLEGAL_ADDRESS,
                      "%s of %" PRIu64 " bytes is out of bounds at offset %" PRId64 " of %" PRIu64
                      " bytes of %s memory",
                      nameOf(Kind), Size, static_cast<int64_t>(Address - Bounds.Begin), Bounds.Size,
                      Memory);
  }
};

std::byte *resolveShared(const Request &R) {
  SharedMemory &Shared = threads().block().Shared;
  R.checkBounds({SharedBase, Shared.size()}, "shared");
  unsigned Offset = R.Address - SharedBase;
  if (auto Race = Shared.record(Offset, R.Size, threads().threadIndex(), R.Kind))
    threads().fault(CUDA_ERROR_LAUNCH_FAILED,
                    "shared-memory race: no barrier between this %s of byte %u and thread %u's %s",
                    nameOf(R.Kind), Race->Offset, Race->Thread, nameOf(Race->Kind));
  return Shared.at(Offset);
}

std::byte *resolveGlobal(const Request &R) {
  GlobalMemory &Global = Current->Global;
  if (GlobalMemory::Region *Where = Global.find(R.Address, R.Size)) {
    if (auto Writer = Global.record(*Where, R.Address, R.Size, threads().block().Index, R.Kind))
      threads().fault(CUDA_ERROR_LAUNCH_FAILED,
                      "missing fence: %s at 0x%" PRIx64
                      " of what block %u stored and did not fence",
                      nameOf(R.Kind), R.Address, *Writer);
    return Where->Bytes + (R.Address - Where->Begin);
  }
  for (Extent Constant : Current->Work.Code->Constants) {
    if (!Constant.holds(R.Address, R.Size))
      continue;
    if (isWrite(R.Kind))
      R.refuse(CUDA_ERROR_ILLEGAL_ADDRESS, "in a constant");
    return reinterpret_cast<std::byte *>(R.Address);
  }
  // Kept off this stack, which is never unwound.
  Current->Explanation = Global.explainMiss(R.Address, R.Size);
  R.refuse(CUDA_ERROR_ILLEGAL_ADDRESS, Current->Explanation.c_str());
}

std::byte *resolve(const Request &R, AddressSpace Space) {
  bool Generic = Space == AddressSpace::Generic;
  if (Space == AddressSpace::Shared || (Generic && isNearShared(R.Address)))
    return resolveShared(R);
  if ((Generic || Space == AddressSpace::Local) &&
      threads().thread().Context.stackHolds(R.Address, R.Size))
    return reinterpret_cast<std::byte *>(R.Address);
  return resolveGlobal(R);
}

/// Checks an access, and returns the host address at which to make it.
std::byte *access(uint64_t Address, uint64_t Size, uint32_t Alignment, AccessKind Kind,
                  AddressSpace Space) {
  if (Size == 0)
    return nullptr;
  Request R{Address, Size, Kind};
  R.checkAlignment(Alignment);
  if (!isAtomic(Kind))
    return resolve(R, Space);

  threads().yield();
  std::byte *Target = resolve(R, Space);
  Current->AtomicTarget = {Target, std::min(Size, Current->AtomicBefore.size())};
  std::ranges::copy(Current->AtomicTarget, Current->AtomicBefore.begin());
  return Target;
}

/// Follows each atomic access. One that changed nothing, like a failed try at a lock, is no
/// progress.
void atomicDone() {
  auto Target = Current->AtomicTarget;
  if (!std::equal(Target.begin(), Target.end(), Current->AtomicBefore.begin()))
    threads().noteProgress();
  threads().yield();
}

/// Checks an access that is known to be meant for the given variable or parameter.
void localAccess(uint64_t Address, uint64_t Size, uint32_t Alignment, AccessKind Kind,
                 uint64_t Variable, uint64_t VariableSize) {
  if (Size == 0)
    return;
  Request R{Address, Size, Kind};
  R.checkAlignment(Alignment);
  R.checkBounds({Variable, VariableSize}, "local");
}

void fence(uint32_t ReleasesToDevice) {
  if (ReleasesToDevice)
    Current->Global.fence(threads().block().Index);
  threads().yield();
}

/// The target counts as written both now and at the wait, and holds noise in between.
template <size_t Size> void copyAndClear(uint64_t Target, uint64_t Source, uint32_t Copied) {
  AsyncCopy Copy{Target, Size, {}};
  std::copy_n(access(Source, Copied, Size, AccessKind::Read, AddressSpace::Global), Copied,
              Copy.Bytes.begin());
  std::byte *Landing = access(Target, Size, Size, AccessKind::Write, AddressSpace::Shared);
  threads().random().poison({Landing, Size});
  threads().thread().CopiesInFlight.push_back(Copy);
}

template <size_t Size> void copyAsync(uint64_t Target, uint64_t Source) {
  copyAndClear<Size>(Target, Source, Size);
}

void commitCopies() {
  for (AsyncCopy &Copy : threads().thread().CopiesInFlight)
    ++Copy.Commits;
}

void awaitGroups(uint32_t Pending) {
  std::erase_if(threads().thread().CopiesInFlight, [&](const AsyncCopy &Copy) {
    if (Copy.Commits > Pending)
      std::memcpy(resolveShared({Copy.Target, Copy.Size, AccessKind::Write}), Copy.Bytes.data(),
                  Copy.Size);
    return Copy.Commits > Pending;
  });
}

void awaitCopies() {
  commitCopies();
  awaitGroups(0);
}

// Blocks and warps

uint32_t threadIndex() { return threads().threadIndex(); }
uint32_t threadCount() { return Current->Work.Threads; }
uint32_t blockIndex() { return threads().block().Index; }
uint32_t laneIndex() { return threads().lane(); }

void barrier(uint32_t /*Number*/) { threads().barrier(CALL_SITE("barrier")); }
void arriveInCluster() {
  Current->Global.fence(threads().block().Index);
  threads().arriveInCluster();
}
void waitForCluster() { threads().waitForCluster(); }
void nanosleep(uint32_t /*Duration*/) { threads().sleep(); }
void trap() { threads().fault(CUDA_ERROR_LAUNCH_FAILED, "trap"); }
void unreachable() { threads().fault(CUDA_ERROR_LAUNCH_FAILED, "reached 'unreachable'"); }

/// What each lane of the warp passed as \p Value.
std::span<const uint32_t> gather(Site Where, LaneMask Mask, uint32_t Value) {
  LaneMask Members = threads().warp().Members;
  if ((Mask & Members) != Members)
    threads().fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "%s with the partial mask 0x%08x", Where.Name,
                    Mask);
  return std::span(threads().exchange(Where, Value)).first(std::popcount(Members));
}

LaneMask lanesWith(uint32_t Wanted, std::span<const uint32_t> Values) {
  LaneMask Lanes = 0;
  for (unsigned Lane = 0; Lane < Values.size(); ++Lane)
    Lanes |= LaneMask{Values[Lane] == Wanted} << Lane;
  return Lanes;
}

void syncWarp(LaneMask Mask) {
  if (threads().isLastToArrive())
    threads().block().Shared.syncWarp(threads().warpIndex());
  gather(CALL_SITE("bar.warp.sync"), Mask, 0);
}

enum class Shuffle { Index, Up, Down, Butterfly };

/// \p Control packs a segment mask and a clamp, as PTX defines for shfl.sync.
template <Shuffle Mode>
uint32_t shuffle(LaneMask Mask, uint32_t Value, uint32_t Operand, uint32_t Control) {
  auto Values = gather(CALL_SITE("shfl.sync"), Mask, Value);
  int Lane = laneIndex(), Step = Operand % WarpSize, Segment = (Control >> 8) % WarpSize;
  int First = Lane & Segment, Limit = First | (Control % WarpSize & ~Segment);
  int Source = Mode == Shuffle::Up          ? Lane - Step
               : Mode == Shuffle::Down      ? Lane + Step
               : Mode == Shuffle::Butterfly ? Lane ^ Step
                                            : First | (Step & ~Segment);
  if (Mode == Shuffle::Up ? Source < Limit : Source > Limit)
    return Value;
  return Source < std::ssize(Values) ? Values[Source] : threads().random().next();
}

/// \p Predicate is an i1, so its upper bits are undefined.
LaneMask ballot(LaneMask Mask, uint32_t Predicate) {
  return lanesWith(1, gather(CALL_SITE("vote.ballot.sync"), Mask, Predicate & 1));
}

LaneMask matchAny(LaneMask Mask, uint32_t Value) {
  return lanesWith(Value, gather(CALL_SITE("match.any.sync"), Mask, Value));
}

// Tensor cores

/// Runs `Work` while every lane's record is there to be read.
template <class Record, class F> void withRecords(Site Where, const Record *Own, F Work) {
  std::array<uintptr_t, WarpSize> Addresses{};
  for (const unsigned Shift : {0, 32}) {
    const auto Halves = gather(Where, ~0u, reinterpret_cast<uintptr_t>(Own) >> Shift);
    for (unsigned Lane = 0; Lane < Halves.size(); ++Lane)
      Addresses[Lane] |= uintptr_t{Halves[Lane]} << Shift;
  }
  Work(std::bit_cast<std::array<const Record *, WarpSize>>(Addresses));
  gather(Where, ~0u, 0);
}

template <bool Turned> void loadMatrices(const uint64_t *Row, uint16_t (*Pairs)[2]) {
  withRecords(CALL_SITE("ldmatrix"), Row, [&](const auto &Rows) {
    Request{*Row, 16, AccessKind::Read}.checkAlignment(16);
    for (unsigned Matrix = 0; Matrix < 4; ++Matrix)
      for (unsigned Half = 0; Half < 2; ++Half) {
        const unsigned Slow = laneIndex() / 4, Fast = laneIndex() % 4 * 2 + Half;
        const uint64_t Address =
            *Rows[8 * Matrix + (Turned ? Fast : Slow)] + 2 * uint64_t{Turned ? Slow : Fast};
        std::memcpy(&Pairs[Matrix][Half], resolveShared({Address, 2, AccessKind::Read}), 2);
      }
  });
}

/// Each register holds `Packed` neighbouring steps. There is a block of four registers' steps in
/// the lanes of each row, for each of `Blocks` of steps and each of `Halves` of 8 rows.
template <class Factor, class Sum, unsigned Packed, unsigned Halves, unsigned Blocks> struct Tiles {
  Factor Left[Blocks][Halves][Packed], Right[Blocks][Packed];
  Sum Sums[Halves][2];

  static void multiply(const Tiles *Own, Sum (*Results)[2]) {
    withRecords(CALL_SITE("mma"), Own, [&](const auto &Lanes) {
      for (unsigned Index = 0; Index < 2 * Halves; ++Index) {
        const unsigned Rows = Index / 2, Row = laneIndex() / 4,
                       Column = laneIndex() % 4 * 2 + Index % 2;
        Sum Total = Own->Sums[Rows][Index % 2];
        for (unsigned Step = 0; Step < Blocks * 4 * Packed; ++Step) {
          const unsigned Block = Step / Packed / 4, Lane = Step / Packed % 4;
          Total = std::fma(Sum{Lanes[4 * Row + Lane]->Left[Block][Rows][Step % Packed]},
                           Sum{Lanes[4 * Column + Lane]->Right[Block][Step % Packed]}, Total);
        }
        Results[Rows][Index % 2] = Total;
      }
    });
  }
};

/// The operands of a `wgmma`, whose factors have the swizzle of 128 bytes.
template <class Factor> struct GroupProduct {
  uint64_t Descriptors[2];
  uint32_t Columns, AreTurned[2];
  float Sums[128];

  /// The result is there at once, but the factors count as read again at the wait.
  static void start(const GroupProduct *Own, float *Results) {
    gather(CALL_SITE("wgmma"), ~0u, 0);
    const unsigned FirstRow = threads().warpIndex() % 4 * 16 + laneIndex() / 4;
    const std::array Rows{Own->steps(0, FirstRow), Own->steps(0, FirstRow + 8)};
    for (unsigned Index = 0; Index < Own->Columns / 4; ++Index) {
      const auto Column = Own->steps(1, Index / 2 * 8 + laneIndex() % 4 * 2 + Index % 2);
      for (unsigned Half = 0; Half < 2; ++Half) {
        const unsigned At = Index / 2 * 4 + 2 * Half + Index % 2;
        Results[At] =
            std::inner_product(Column.begin(), Column.end(), Rows[Half].begin(), Own->Sums[At]);
      }
    }
    for (const unsigned Side : {0, 1})
      threads().thread().ProductsInFlight.back().push_back(Own->addressOf(Side, FirstRow, 0));
  }

  uint64_t addressOf(unsigned Side, uint64_t Place, uint64_t Step) const {
    auto Field = [&](unsigned Bit) { return (Descriptors[Side] >> Bit & 0x3fff) * 16; };
    const uint64_t Line = AreTurned[Side] ? Step : Place, InLine = AreTurned[Side] ? Place : Step;
    const uint64_t Plain = Field(0) + InLine / 64 * Field(16) + Line / 8 * Field(32) +
                           Line % 8 * 128 + InLine % 64 * 2;
    return SharedBase + (Plain ^ Plain / 128 % 8 * 16);
  }

  std::array<float, 16> steps(unsigned Side, unsigned Place) const {
    std::array<float, 16> All{};
    for (unsigned Step = 0; Step < All.size(); ++Step) {
      Factor Element;
      std::memcpy(&Element, resolveShared({addressOf(Side, Place, Step), 2, AccessKind::Read}), 2);
      All[Step] = Element;
    }
    return All;
  }
};

void commitProducts() { threads().thread().ProductsInFlight.emplace_back(); }

void awaitProducts(uint64_t Pending) {
  auto &Batches = threads().thread().ProductsInFlight;
  for (; Batches.size() > Pending + 1; Batches.erase(Batches.begin()))
    for (const uint64_t Address : Batches.front())
      resolveShared({Address, 2, AccessKind::Read});
}

/// Memory is sequentially consistent here, and registers are ready at once.
void orderNothing() {}

template <unsigned Rank> struct TextureFetch {
  CUtexObject Handle;
  float Point[Rank];

  static void sample(const TextureFetch *Own, std::array<float, 4> *Result) {
    const std::optional Found = sampleTexture(Own->Handle, Own->Point);
    if (!Found)
      threads().fault(CUDA_ERROR_ILLEGAL_ADDRESS, "no texture of rank %u has that handle", Rank);
    *Result = *Found;
  }
};

uint32_t reduceAdd(uint32_t Value, LaneMask Mask) {
  uint32_t Sum = 0;
  for (uint32_t Term : gather(CALL_SITE("redux.sync"), Mask, Value))
    Sum += Term;
  return Sum;
}

} // namespace

const Primitive *findPrimitive(std::string_view Name) {
  static const Primitive Table[] = {
      {hook::Access, access},
      {hook::LocalAccess, localAccess},
      {hook::AtomicDone, atomicDone},
      {hook::Fence, fence},
      {hook::Unreachable, unreachable},
      {"sim.trap", trap},
      {"sim.nvvm.read.ptx.sreg.tid.x", threadIndex},
      {"sim.nvvm.read.ptx.sreg.ntid.x", threadCount},
      {"sim.nvvm.read.ptx.sreg.ctaid.x", blockIndex},
      {"sim.nvvm.read.ptx.sreg.laneid", laneIndex},
      {"sim.nvvm.barrier.cta.sync.aligned.all", barrier},
      {"sim.nvvm.barrier.cluster.arrive", arriveInCluster, 90},
      {"sim.nvvm.barrier.cluster.wait", waitForCluster, 90},
      {"sim.nvvm.bar.warp.sync", syncWarp},
      {"sim.nvvm.shfl.sync.idx.i32", shuffle<Shuffle::Index>},
      {"sim.nvvm.shfl.sync.up.i32", shuffle<Shuffle::Up>},
      {"sim.nvvm.shfl.sync.down.i32", shuffle<Shuffle::Down>},
      {"sim.nvvm.shfl.sync.bfly.i32", shuffle<Shuffle::Butterfly>},
      {"sim.nvvm.vote.ballot.sync", ballot},
      {"sim.nvvm.match.any.sync.i32", matchAny, 70},
      {"sim.nvvm.nanosleep", nanosleep, 70},
      {"sim.nvvm.tex.unified.1d.v4f32.f32", TextureFetch<1>::sample},
      {"sim.nvvm.tex.unified.2d.v4f32.f32", TextureFetch<2>::sample},
      {"sim.nvvm.tex.unified.3d.v4f32.f32", TextureFetch<3>::sample},
      {"sim.nvvm.redux.sync.add", reduceAdd, 80},
      {"sim.nvvm.cp.async.ca.shared.global.4", copyAsync<4>, 80},
      {"sim.nvvm.cp.async.ca.shared.global.8", copyAsync<8>, 80},
      {"sim.nvvm.cp.async.ca.shared.global.8.s", copyAndClear<8>, 80},
      {"sim.nvvm.cp.async.cg.shared.global.16", copyAsync<16>, 80},
      {"sim.nvvm.cp.async.cg.shared.global.16.s", copyAndClear<16>, 80},
      {"sim.nvvm.cp.async.commit.group", commitCopies, 80},
      {"sim.nvvm.cp.async.wait.group", awaitGroups, 80},
      {"sim.nvvm.cp.async.wait.all", awaitCopies, 80},
      {"sim.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16.p3", loadMatrices<false>, 75},
      {"sim.nvvm.ldmatrix.sync.aligned.m8n8.x4.trans.b16.p3", loadMatrices<true>, 75},
      {"sim.nvvm.mma.m16n8k16.row.col.f32.f32", Tiles<half, float, 2, 2, 2>::multiply, 80},
      {"sim.nvvm.mma.m16n8k16.row.col.bf16", Tiles<bfloat16, float, 2, 2, 2>::multiply, 80},
      {"sim.nvvm.mma.m8n8k4.row.col.f64", Tiles<double, double, 1, 1, 1>::multiply, 80},
      {"sim.nvvm.mma.m16n8k8.row.col.f64", Tiles<double, double, 1, 2, 2>::multiply, 90},
      {"sim.wgmma.f16", GroupProduct<half>::start, 90},
      {"sim.wgmma.bf16", GroupProduct<bfloat16>::start, 90},
      {"sim.nvvm.wgmma.commit_group.sync.aligned", commitProducts, 90},
      {"sim.nvvm.wgmma.wait_group.sync.aligned", awaitProducts, 90},
      {"sim.nvvm.wgmma.fence.sync.aligned", orderNothing, 90},
      {"sim.nvvm.fence.proxy.async.shared_cta", orderNothing, 90},
  };
  const Primitive *Found = std::ranges::find(Table, Name, &Primitive::Name);
  return Found == std::end(Table) ? nullptr : Found;
}

CUresult execute(const Launch &Work, Heap &Memory) {
  Execution State{Work, Scheduler(Work), {Memory, Work.Device, Work.Blocks}, {}, {}, {}};
  Current = &State;
  CUresult Result = State.Threads.run();
  Current = nullptr;
  return Result;
}

} // namespace axle::sim
