#include "Launch.h"

#include "Memory/Overlap.h"
#include "Profile/Profile.h"

namespace axle::runtime {

void runReference(const format::Image &Plan, detail::cpu_call Call, const Origin &Source,
                  Arguments Passed, detail::result *Results) {
  std::vector Given(Passed.begin(), Passed.end());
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
  const ProfileScope Timed(nullptr, Source, [&] { return bytesMoved(Plan, Given, Sizes); });
  Call(Given.data(), Results);
}

} // namespace axle::runtime
