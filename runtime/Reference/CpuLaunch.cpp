#include "CpuLaunch.h"

#include "Memory/Overlap.h"
#include "Profile/Profile.h"

namespace axle::runtime {

void launchOnCpu(const Kernel &Code, detail::cpu_call Call, std::span<detail::argument> Given,
                 detail::result *Results) {
  const format::Image &Plan = Code.Plan;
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
  evaluateSizes(Plan, Plan.firstBlock(), Given, Arrays, Sizes);
  const ProfileScope Timed(nullptr, Code.Source, [&] { return bytesMoved(Plan, Given, Sizes); });
  Call(Given.data(), Results);
}

void copyOnHost(const region &From, const region &To) {
  if (overlap(From, To))
    copyElements(HostBuffer::copyOf(From).Elements, To);
  else
    copyElements(From, To);
}

} // namespace axle::runtime
