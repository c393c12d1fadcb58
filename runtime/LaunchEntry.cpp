// The entry point of `launch`, and the CPU's side of it.

#include "GpuLaunch.h"

using namespace axle::runtime;

namespace axle::detail {
namespace {

void launchOnCpu(const format::Image &Plan, cpu_call Call, std::span<argument> Given,
                 result *Results) {
  checkArguments(Plan, Given);

  std::vector<HostBuffer> Copies;
  std::vector<region> Arrays;
  for (std::size_t I = 0; I < Given.size(); ++I) {
    region &Elements = Given[I].array.elements;
    if (needsCopy(Plan, Given, I, /*TrustsPlan=*/false))
      Elements = Copies.emplace_back(HostBuffer::copyOf(Elements)).Elements;
    // Only what a kernel's own source shows may broadcast, so the host's `newaxis` does not.
    Elements.stretching = 0;
    Arrays.push_back(Elements);
  }

  std::vector<std::int64_t> Sizes;
  evaluateSizes(Plan, Given, Arrays, Sizes);
  Call(Given.data(), Results);
}

} // namespace

void run_kernel(stream_state *State, const image &Encoded, cpu_call OnCpu, argument *Passed,
                int ArgumentCount, result *Slots, int ResultCount) {
  const std::span Given(Passed, ArgumentCount);
  const std::span Results(Slots, ResultCount);
  Kernel &Code = Kernel::of(Encoded);
  try {
    if (Session *Owner = Code.blaming(Session::get))
      launchOnGpu(*Owner, Owner->streamOf(State), Code, Given, Results);
    else
      Code.blaming([&] { launchOnCpu(Code.Plan, OnCpu, Given, Slots); });
  } catch (...) {
    for (const result &Abandoned : Results)
      free_array(Abandoned.array.data);
    throw;
  }
}

} // namespace axle::detail
