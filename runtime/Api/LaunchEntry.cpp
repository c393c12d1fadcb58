// The entry point of `launch`.

#include "Launch/GpuLaunch.h"
#include "Profile/Profile.h"
#include "Reference/CpuLaunch.h"
#include "StreamState.h"

using namespace axle::runtime;

void axle::detail::run_kernel(stream_state *State, const image &Encoded, cpu_call OnCpu,
                              argument *Passed, int ArgumentCount, result *Slots, int ResultCount) {
  const std::span Given(Passed, ArgumentCount);
  const std::span Results(Slots, ResultCount);
  Kernel &Code = Kernel::of(Encoded);
  const Origin &Source = Code.Source;
  const NvtxRange Range(Source);
  if (Stream *Queue = Source.blaming([&] { return queueOf(State); }))
    return launchOnGpu(*Queue, Code, Given, Results);
  try {
    if (const std::shared_ptr<CpuGraph> Into = cpuGraphOf(State))
      Source.blaming([&] { Into->addLaunch(Code, OnCpu, Given, Results); });
    else
      Source.blaming([&] { launchOnCpu(Code, OnCpu, Given, Slots); });
  } catch (...) {
    abandon(Results);
    throw;
  }
}
