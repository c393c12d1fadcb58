// All that can be refused comes before the first stage: checks, allocation, and loading the code.

#include "GpuLaunch.h"

#include "Cuda/Graph.h"
#include "Cuda/Resources.h"
#include "Profile/Profile.h"
#include "Transfer.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

using namespace axle::format;

namespace axle::runtime {
namespace {

/// Temporaries up to this size lie in memory that the stream keeps, which saves two driver calls
/// each.
constexpr std::uint64_t SmallTemporaryBytes = 4096;
/// A stream does not keep more scratch than this between launches.
constexpr std::uint64_t KeptScratchBytes = 16 << 20;

constexpr std::uint64_t roundUp(std::uint64_t Bytes, std::uint64_t Unit) {
  return (Bytes + Unit - 1) / Unit * Unit;
}

/// Enough for the vector variants, and for any element, whose alignment divides its size.
std::uint64_t alignmentOf(const Buffer &B) {
  return std::max(B.ElementBytes & -B.ElementBytes, 16U);
}

class Launch {
public:
  Launch(Stream &Queue, LaunchSpace &Space, Kernel &Code, Arguments Given,
         std::span<detail::result> Results)
      : Gpu(Queue.Gpu), Queue(Queue), Space(Space), Code(Code), Plan(Code.Plan), Given(Given),
        Results(Results) {}
  ~Launch() {
    for (CUdeviceptr Address : Space.Owned)
      Queue.free(Address);
    Space.Owned.clear();
  }
  Launch(const Launch &) = delete;
  Launch &operator=(const Launch &) = delete;

  void enqueue() {
    checkArguments(Plan, Given);
    if (Queue.graph())
      checkCapturable(Plan, Given);
    layOutArguments();
    evaluateSizes(Plan, Given, Space.Arrays, Space.Sizes);
    placeArguments();
    placeBuffers();
    chooseStages();
    runStages();
  }

  bool mustWait() const { return HandsBack; }

  /// After the wait.
  void handBack() {
    for (std::size_t I = 0; I < Given.size(); ++I)
      if (Given[I].array.on_host && isWritten(Plan.Parameters[I]))
        download(Queue, Space.Arrays[I], Given[I].array.elements);

    for (std::size_t I = 0; I < Plan.Buffers.size(); ++I) {
      const Buffer &B = Plan.Buffers[I];
      if (B.Kind != BufferKind::ValueResult)
        continue;
      const int Bytes = static_cast<int>(B.ElementBytes);
      const region From{pointerTo(Space.Addresses[I]), Bytes};
      detail::result_length Length{};
      const region To{static_cast<std::byte *>(isLength(B) ? &Length : Results[B.Index].value),
                      Bytes};
      if (Space.Addresses[I] - addressOf(Queue.values()) < Stream::ValueBytes)
        std::memcpy(To.data, From.data, Bytes);
      else
        download(Queue, From, To);
      if (isLength(B))
        shorten(Length);
    }
  }

private:
  bool isLength(const Buffer &B) const {
    return B.Index >= Results.size() && B.ElementBytes == sizeof(detail::result_length);
  }

  void shorten(const detail::result_length &To) {
    if (To.result >= Results.size() || Results[To.result].array.rank != 1)
      throw error(errc::load, "it was compiled with other results than this launch expects");
    index_t &Extent = Results[To.result].array.extents[0];
    Extent = std::clamp<index_t>(To.length, 0, Extent);
  }

  CUdeviceptr allocateForLaunch(std::uint64_t Bytes) {
    CUdeviceptr &Address = Space.Owned.emplace_back();
    return Address = Queue.allocate(Bytes);
  }

  /// Settles the strides that the kernel will see.
  void layOutArguments() {
    Space.Arrays.resize(std::max(Space.Arrays.size(), Given.size()));
    for (std::size_t I = 0; I < Given.size(); ++I)
      if (const detail::memory &Array = Given[I].array; !Given[I].value)
        Space.Arrays[I] = Array.on_host ? packedLike(Array.elements) : Array.elements;
  }

  void placeArguments() {
    for (std::size_t I = 0; I < Given.size(); ++I) {
      const Parameter &P = Plan.Parameters[I];
      if (P.Use == Access::value)
        continue;
      const region &Original = Given[I].array.elements;
      region &Seen = Space.Arrays[I];
      if (Given[I].array.on_host) {
        Seen = movedTo(Seen, allocateForLaunch(rangeOf(Seen).size()));
        if (!isWritten(P) || !P.IsOverwritten)
          upload(Queue, Original, Seen);
        HandsBack |= isWritten(P);
        continue;
      }
      Queue.use(Original, isWritten(P));
      if (needsCopy(Plan, Given, I, /*TrustsPlan=*/true)) {
        Seen = takeSnapshot(Queue, Original, allocateForLaunch(snapshotBytes(Original)));
        evaluateSizes(Plan, Given, Space.Arrays, Space.Sizes); // for the snapshot's strides
      }
    }
  }

  bool isSmallTemporary(std::size_t I) const {
    return Plan.Buffers[I].Kind == BufferKind::Temporary && Space.Bytes[I] <= SmallTemporaryBytes;
  }

  void placeBuffers() {
    Space.Addresses.resize(Plan.Buffers.size());
    Space.Bytes.resize(Plan.Buffers.size());
    std::uint64_t SmallBytes = 0;
    for (std::size_t I = 0; I < Plan.Buffers.size(); ++I) {
      const Buffer &B = Plan.Buffers[I];
      std::uint64_t &Address = Space.Addresses[I];
      switch (B.Kind) {
      case BufferKind::Parameter:
        Address = addressOf(Space.Arrays[B.Index].data);
        break;
      case BufferKind::Temporary:
        Space.Bytes[I] = rangeOf(layoutOf(B, Space.Sizes)).size();
        Address = isSmallTemporary(I) ? roundUp(SmallBytes, alignmentOf(B)) : placeTemporary(I);
        if (isSmallTemporary(I))
          SmallBytes = Address + Space.Bytes[I];
        break;
      case BufferKind::ArrayResult:
        Address = placeArray(B);
        break;
      case BufferKind::ValueResult:
        Address = placeValue(B);
        break;
      }
    }

    const CUdeviceptr SmallArea = Queue.smallArea(SmallBytes);
    for (std::size_t I = 0; SmallBytes > 0 && I < Plan.Buffers.size(); ++I)
      if (isSmallTemporary(I))
        Space.Addresses[I] += SmallArea;
  }

  /// Shares the memory of earlier temporaries if it has the same size and they are not live.
  CUdeviceptr placeTemporary(std::size_t New) {
    const Buffer &Wanted = Plan.Buffers[New];
    auto IsLiveAt = [&](CUdeviceptr Address) {
      for (std::size_t I = 0; I < New; ++I)
        if (Space.Addresses[I] == Address && Plan.Buffers[I].FirstStage <= Wanted.LastStage &&
            Wanted.FirstStage <= Plan.Buffers[I].LastStage)
          return true;
      return false;
    };
    for (std::size_t I = 0; I < New; ++I)
      if (Plan.Buffers[I].Kind == BufferKind::Temporary && Space.Bytes[I] == Space.Bytes[New] &&
          !IsLiveAt(Space.Addresses[I]))
        return Space.Addresses[I];
    return allocateForLaunch(Space.Bytes[New]);
  }

  CUdeviceptr placeArray(const Buffer &B) {
    region &Array = slotOf(B, Results).array = layoutOf(B, Space.Sizes);
    Array.data = pointerTo(Queue.allocateArray(Array));
    return addressOf(Array.data);
  }

  /// In pinned memory if there is room, so that the wait is all that a value costs.
  CUdeviceptr placeValue(const Buffer &B) {
    if (!isLength(B))
      slotOf(B, Results);
    HandsBack = true;
    const std::uint64_t Offset = roundUp(ValueBytes, alignmentOf(B));
    if (Offset + B.ElementBytes > Stream::ValueBytes)
      return allocateForLaunch(B.ElementBytes);
    ValueBytes = Offset + B.ElementBytes;
    return addressOf(Queue.values()) + Offset;
  }

  void chooseStages() {
    std::size_t AllWords = 0;
    for (const Stage &S : Plan.Stages)
      AllWords += S.Words;
    Space.Words.assign(AllWords, 0);
    Space.Stages.resize(Plan.Stages.size());

    std::uint64_t *Words = Space.Words.data();
    std::uint64_t ScratchBytes = 0, ArenaBytes = 0;
    for (std::size_t I = 0; I < Plan.Stages.size(); Words += Plan.Stages[I++].Words) {
      Space.Stages[I] =
          Code.choose(Gpu, I, Space.Sizes, Space.Addresses, {Words, Plan.Stages[I].Words});
      const StageCall &Call = Space.Stages[I].Call;
      ScratchBytes = std::max(ScratchBytes, Call.ScratchBytes);
      ArenaBytes = std::max(ArenaBytes, Call.ArenaBytes);
    }
    Scratch = ScratchBytes <= KeptScratchBytes ? Queue.scratch(ScratchBytes)
                                               : allocateForLaunch(ScratchBytes);
    Arena = Queue.arena(ArenaBytes);
  }

  void runStages() {
    const ProfileScope Timed(&Queue, Code.Source,
                             [&] { return bytesMoved(Plan, Given, Space.Sizes); });
    std::uint64_t *Words = Space.Words.data();
    try {
      for (std::size_t I = 0; I < Plan.Stages.size(); Words += Plan.Stages[I++].Words)
        if (Space.Stages[I].Code)
          runStage(Plan.Stages[I], Space.Stages[I], Words);
    } catch (...) {
      Queue.discardArena();
      throw;
    }
  }

  void runStage(const Stage &S, const ChosenStage &Chosen, std::uint64_t *Words) {
    Words[ScratchWord] = Scratch;
    Words[ArenaWord] = Arena;
    Words[FaultRecordWord] = addressOf(Queue.faultRecord());
    Words[FirstSiteWord] = Code.Source.FirstSite;
    for (const auto &[Index, Word] : S.Values)
      std::memcpy(Words + Word, Given[Index].value, Plan.Parameters[Index].Element.Bytes);

    const auto &[Call, Loaded] = Chosen;
    const Variant &V = S.Variants[Call.Variant];
    std::optional<Slicer> Slices;
    if (Gpu.MaxLaunchMs > 0)
      Slices.emplace(Queue, Loaded->Speed, workOf(Plan, S, Given, Space.Sizes, Call.Blocks), V);
    for (std::uint32_t Pass = 0; Pass < Call.Passes; ++Pass) {
      Words[PassWord] = Pass;
      Words[EpochWord] = Queue.nextEpoch();
      const std::uint64_t End = Call.Blocks - (Pass + 1 == Call.Passes ? Call.IdleInLastPass : 0);
      for (std::uint64_t First = 0, Blocks = 0; First < End; First += Blocks) {
        Words[FirstBlockWord] = First;
        Blocks = std::min<std::uint64_t>(End - First, Gpu.MaxBlocks);
        if (Slices)
          Blocks = Slices->begin(Blocks);
        if (Call.ClusterBlocks > 1)
          Blocks = std::max<std::uint64_t>(Blocks / Call.ClusterBlocks, 1) * Call.ClusterBlocks;
        runGrid(Chosen, V, Blocks, Words);
        if (Slices)
          Slices->end(Blocks);
      }
    }
    Queue.noteLaunch(Code.Source);
  }

  void runGrid(const ChosenStage &Chosen, const Variant &V, unsigned Blocks, std::uint64_t *Words) {
    const auto &[Call, Loaded] = Chosen;
    const unsigned SharedBytes = V.SharedBytes + Call.MoreSharedBytes;
    void *Parameters[] = {Words};
    CUlaunchAttribute Wishes[2];
    unsigned Count = 0;
    if (Loaded->StartsEarly) {
      Wishes[Count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
      Wishes[Count++].value.programmaticStreamSerializationAllowed = 1;
    }
    if (Call.ClusterBlocks > 1) {
      Wishes[Count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
      Wishes[Count++].value.clusterDim = {Call.ClusterBlocks, 1, 1};
    }
    const CUlaunchConfig Grid{Blocks,       1,      1,    V.Threads, 1, 1, SharedBytes,
                              Queue.Handle, Wishes, Count};
    const CUresult Result =
        Count > 0 ? Gpu.Api.cuLaunchKernelEx(&Grid, Loaded->Function, Parameters, nullptr)
                  : Gpu.Api.cuLaunchKernel(Loaded->Function, Blocks, 1, 1, V.Threads, 1, 1,
                                           SharedBytes, Queue.Handle, Parameters, nullptr);
    if (Result != CUDA_SUCCESS)
      failLaunch(Gpu, Result, Loaded->Function, {V.Threads, SharedBytes});
    ++Queue.Grids;
  }

  Device &Gpu;
  Stream &Queue;
  LaunchSpace &Space;
  Kernel &Code;
  const Image &Plan;
  const Arguments Given;
  const std::span<detail::result> Results;

  CUdeviceptr Scratch = 0, Arena = 0;
  std::uint64_t ValueBytes = 0; // taken of the stream's pinned room
  bool HandsBack = false;
};

} // namespace

void useModule(Stream &Queue, const std::shared_ptr<StreamSet> &Users) {
  if (Queue.graph())
    Queue.graph()->keep(Users);
  else
    Users->add(Queue);
}

void launchOnGpu(Stream &Queue, Kernel &Code, Arguments Given, std::span<detail::result> Results,
                 const std::shared_ptr<StreamSet> &Users) try {
  Stream::Turn Turn(Queue);
  if (Users)
    useModule(Queue, Users);
  Launch Current(Queue, Queue.Space, Code, Given, Results);
  Code.Source.blaming([&] { Current.enqueue(); });
  if (Current.mustWait()) {
    Queue.wait(); // names the culprit itself, which may be an earlier kernel
    Code.Source.blaming([&] { Current.handBack(); });
  }
} catch (...) {
  abandon(Results);
  throw;
}

void launchCopyKernel(Stream &Queue, Kernel &Code, Arguments Given) {
  Launch Current(Queue, Queue.CopySpace, Code, Given, {});
  Code.Source.blaming([&] { Current.enqueue(); });
}

} // namespace axle::runtime
