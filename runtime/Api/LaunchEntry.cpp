// The entry point of `launch`.

#include "Launch/CpuLaunch.h"
#include "Launch/GpuLaunch.h"
#include "Profile/Profile.h"
#include "Rules/Buffers.h"
#include "StreamState.h"

using namespace axle::runtime;

void axle::runtime::launchOn(detail::stream_state *State, Kernel &Code, detail::cpu_call Reference,
                             Arguments Given, std::span<detail::result> Results,
                             const std::shared_ptr<StreamSet> &Users) {
  const Origin &Source = Code.Source;
  const NvtxRange Range(Source);
  if (Stream *Queue = Source.blaming([&] { return queueOf(State); }))
    return launchOnGpu(*Queue, Code, Given, Results, Users);
  try {
    if (const std::shared_ptr<CpuGraph> Into = cpuGraphOf(State))
      Source.blaming([&] { Into->addLaunch(Code, Reference, Given, Results, Users); });
    else
      Source.blaming([&] { launchOnCpu(Code, Reference, Given, Results); });
  } catch (...) {
    abandon(Results);
    throw;
  }
}

void axle::detail::run_kernel(stream_state *State, const image &Encoded, cpu_call OnCpu,
                              argument *Passed, int ArgumentCount, result *Slots, int ResultCount) {
  launchOn(State, Kernel::of(Encoded), OnCpu, std::span(Passed, ArgumentCount),
           std::span(Slots, ResultCount));
}
