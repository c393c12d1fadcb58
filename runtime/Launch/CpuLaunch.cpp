#include "CpuLaunch.h"

#include "Cpu/Runner.h"
#include "Cuda/Session.h"
#include "Memory/Overlap.h"
#include "Reference/Launch.h"
#include "Rules/Buffers.h"

#include <cstdio>

namespace axle::runtime {

const MachineCode *machineCodeFor(Kernel &Code, bool HasReference) {
  static std::atomic<bool> IsRefused = false;
  if (HasReference && (Session::isReference() || Code.PrefersReference || IsRefused))
    return nullptr;
  try {
    if (const MachineCode *Found = Code.machineCode(); Found || HasReference)
      return Found;
  } catch (const error &Cause) {
    if (!HasReference || Cause.code() != errc::load)
      throw;
    if (!IsRefused.exchange(true))
      std::fprintf(stderr, "axle: %s; running the reference\n", Code.Source.blame(Cause).what());
    return nullptr;
  }
  throw error(errc::no_device, "it has no code for this CPU");
}

void launchOnCpu(Kernel &Code, detail::cpu_call Reference, Arguments Given,
                 std::span<detail::result> Results, Lender *Caller) {
  const MachineCode *Generated = machineCodeFor(Code, Reference != nullptr);
  if (Generated && runMachineCode(Code.Plan, *Generated, Code.Source, Given, Results, Caller))
    return;
  // After a trap only the function itself can throw its exception, or print its assertion.
  if (Reference) {
    abandon(Results);
    for (detail::result &Slot : Results)
      Slot.array = {};
    runReference(Code.Plan, Reference, Code.Source, Given, Results.data());
  }
  if (Generated)
    throw trapError();
}

void copyOnHost(const region &From, const region &To) {
  if (overlap(From, To))
    copyElements(HostBuffer::copyOf(From).Elements, To);
  else
    copyElements(From, To);
}

} // namespace axle::runtime
