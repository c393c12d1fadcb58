// In a kernel of one block, all that can be refused comes before the first stage: checks,
// allocation, and loading the code.

#include "GpuLaunch.h"

#include "BlockRunner.h"
#include "Cuda/Graph.h"
#include "Profile/Profile.h"
#include "Rules/Buffers.h"
#include "StepRunner.h"
#include "Transfer.h"

#include <algorithm>
#include <cstring>

using namespace axle::format;

namespace axle::runtime {
namespace {

class Launch {
public:
  Launch(Stream &Queue, LaunchSpace &Space, Kernel &Code, Arguments Given,
         std::span<detail::result> Results, Lender *Caller)
      : Queue(Queue), Space(Space), Code(Code), Plan(Code.Plan), Given(Given), Results(Results),
        Blocks(Queue, Space, Code, Results, Caller) {}

  void enqueue(const Director *Other = nullptr) {
    checkArguments(Plan, Given);
    if (Queue.graph())
      checkCapturable(Plan, Given, Blocks.leavesValuesOnDevice());
    layOutArguments();
    const Block First = Plan.firstBlock();
    evaluateSizes(Plan, First, Given, Space.Arrays, Space.Sizes);
    placeArguments();
    if (!Other)
      Blocks.prepare(First);

    const ProfileScope Timed(&Queue, Code.Source,
                             [&] { return bytesMoved(Plan, Given, Space.Sizes); });
    if (Other)
      (*Other)(Blocks);
    else if (Plan.Steps.empty())
      Blocks.run(First, Given);
    else
      runSteps(Blocks, Given);
  }

  bool mustWait() const { return HandsBack || Blocks.returnsValues(); }

  /// After the wait.
  void handBack() {
    for (std::size_t I = 0; I < Given.size(); ++I)
      if (Given[I].array.on_host && isWritten(Plan.Parameters[I]))
        download(Queue, Space.Arrays[I], Given[I].array.elements);

    for (std::size_t I = 0; I < Plan.Buffers.size(); ++I) {
      const Buffer &B = Plan.Buffers[I];
      if (B.Kind != BufferKind::ValueResult ||
          (Blocks.leavesValuesOnDevice() && !isLength(B, Results)))
        continue;
      const int Bytes = static_cast<int>(B.ElementBytes);
      const region From{pointerTo(Space.Addresses[I]), Bytes};
      detail::result_length Length{};
      const region To{
          static_cast<std::byte *>(isLength(B, Results) ? &Length : Results[B.Index].value), Bytes};
      if (Space.Addresses[I] - addressOf(Queue.values()) < Stream::ValueBytes)
        std::memcpy(To.data, From.data, Bytes);
      else
        download(Queue, From, To);
      if (isLength(B, Results))
        shorten(Results, Length);
    }
  }

private:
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
        Seen = movedTo(Seen, Blocks.allocate(rangeOf(Seen).size()));
        if (!isWritten(P) || !P.IsOverwritten)
          upload(Queue, Original, Seen);
        HandsBack |= isWritten(P);
        continue;
      }
      Queue.use(Original, isWritten(P));
      if (needsCopy(Plan, Given, I, /*TrustsPlan=*/true)) {
        Seen = takeSnapshot(Queue, Original, Blocks.allocate(snapshotBytes(Original)));
        // For the snapshot's strides.
        evaluateSizes(Plan, Plan.firstBlock(), Given, Space.Arrays, Space.Sizes);
      }
    }
  }

  Stream &Queue;
  LaunchSpace &Space;
  Kernel &Code;
  const Image &Plan;
  const Arguments Given;
  const std::span<detail::result> Results;

  BlockRunner Blocks;
  bool HandsBack = false;
};

} // namespace

void useModule(Stream &Queue, const std::shared_ptr<StreamSet> &Users) {
  if (Queue.graph())
    Queue.graph()->keep(Users);
  else if (!Queue.IsFleeting)
    Users->add(Queue);
}

void launchOnGpu(Stream &Queue, Kernel &Code, Arguments Given, std::span<detail::result> Results,
                 const std::shared_ptr<StreamSet> &Users, Lender *Caller,
                 const Director *Other) try {
  Stream::Turn Turn(Queue);
  if (Users)
    useModule(Queue, Users);
  Launch Current(Queue, Queue.Space, Code, Given, Results, Caller);
  Code.Source.blaming([&] { Current.enqueue(Other); });
  if (Current.mustWait()) {
    Queue.wait(); // names the culprit itself, which may be an earlier kernel
    Code.Source.blaming([&] { Current.handBack(); });
  }
} catch (...) {
  if (!Caller)
    abandon(Results);
  throw;
}

void launchCopyKernel(Stream &Queue, Kernel &Code, Arguments Given) {
  Launch Current(Queue, Queue.CopySpace, Code, Given, {}, nullptr);
  Code.Source.blaming([&] { Current.enqueue(); });
}

} // namespace axle::runtime
