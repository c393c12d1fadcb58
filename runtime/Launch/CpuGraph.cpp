#include "CpuGraph.h"

#include "Control/Rehearsal.h"
#include "CpuLaunch.h"
#include "Memory/HostArrays.h"
#include "Rules/Buffers.h"

namespace axle::runtime {
namespace {

/// Runs a launch, and moves the arrays that it returns into \p Targets.
void launchInto(Kernel &Code, detail::cpu_call Call, Arguments Given,
                const std::vector<region> &Targets) {
  struct Slots : std::vector<detail::result> {
    using vector::vector;
    ~Slots() {
      for (const detail::result &Returned : *this)
        freeHostArray(Returned.array.data);
    }
  } Results(Targets.size());
  Code.Source.blaming([&] { launchOnCpu(Code, Call, Given, Results); });
  for (std::size_t I = 0; I < Targets.size(); ++I)
    copyElements(Results[I].array, Targets[I]);
}

} // namespace

region CpuGraph::keep(const detail::memory &Array, bool Writes) {
  if (Array.on_host) {
    const HostBuffer Frozen = HostBuffer::copyOf(Array.elements);
    Memory.insert(Frozen.Storage);
    return Frozen.Elements;
  }
  Memory.insert(holdHostArray(Array.elements.data));
  if (Writes)
    noteWrite(Array.elements);
  return Array.elements;
}

void CpuGraph::addLaunch(Kernel &Code, detail::cpu_call Call, Arguments Given,
                         std::span<detail::result> Results, const std::shared_ptr<void> &Module) {
  const format::Image &Plan = Code.Plan;
  checkArguments(Plan, Given);
  checkCapturable(Plan, Given);
  forEachResult(Plan, Given, [&](const format::Buffer &B, const region &Layout) {
    slotOf(B, Results).array = Layout;
  });

  std::lock_guard Guard(Lock);
  std::vector<detail::argument> Kept(Given.begin(), Given.end());
  for (std::size_t I = 0; I < Kept.size(); ++I) {
    const format::Parameter &P = Plan.Parameters[I];
    if (const void *Value = Kept[I].value) {
      const region Bytes = region::row_major(Value, static_cast<int>(P.Element.Bytes), 0, nullptr);
      Kept[I].value = keep({Bytes, /*on_host=*/true}, /*Writes=*/false).data;
    } else {
      Kept[I].array.elements = keep(Kept[I].array, isWritten(P));
    }
  }

  std::vector<region> Targets(Results.size());
  for (const format::Buffer &B : Plan.Buffers) {
    if (B.Kind != format::BufferKind::ArrayResult)
      continue;
    region &Array = slotOf(B, Results).array;
    Array.data = Array.size() > 0 ? allocateHostArray(Array) : nullptr;
    Targets[B.Index] = keep({Array}, /*Writes=*/true);
  }
  Steps.emplace_back(
      [&Code, Call, Kept, Targets, Module] { launchInto(Code, Call, Kept, Targets); });
}

void CpuGraph::addCopy(const detail::memory &From, const region &To) {
  std::lock_guard Guard(Lock);
  Steps.emplace_back([Source = keep(From, /*Writes=*/false), Target = keep({To}, /*Writes=*/true)] {
    copyOnHost(Source, Target);
  });
}

void CpuGraph::replay() {
  std::lock_guard Guard(Lock);
  for (const std::function<void()> &Step : Steps)
    Step();
}

} // namespace axle::runtime
