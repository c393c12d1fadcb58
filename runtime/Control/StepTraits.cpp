#include "StepTraits.h"

#include <algorithm>

using namespace axle::format;

namespace axle::runtime {

StepTraits::StepTraits(const Image &Plan, const Step &Outer) {
  std::set<std::uint32_t> Set;
  auto ReadBy = [&](std::span<const Size> Program) {
    for (const Size &Each : Program)
      if (Each.Op == SizeOp::Argument && Each.A >= std::ssize(Plan.Parameters))
        Integers.insert(Each.A);
  };
  forEachStep(Outer.Body, [&](const Step &S) {
    Fetches |= S.Kind == StepKind::Fetch;
    IsDecidedOnDevice |= S.IsOnDevice;
    AreJustStages &= S.Kind == StepKind::Run || (S.Kind == StepKind::If && !S.IsOnDevice);
    ReadBy(S.Sizes);
    for (const SizeWord &Each : S.Starts)
      Set.insert(Each.Word);
    if (S.Kind == StepKind::Run) {
      const Range Own = Plan.Blocks[S.Subject].Sizes;
      ReadBy(std::span(Plan.Sizes).subspan(Own.First, Own.End - Own.First));
    }
  });
  std::erase_if(Integers, [&](std::uint32_t Index) { return Set.contains(Index); });
}

bool StepTraits::readsCounterOf(const Step &Loop) const {
  return std::ranges::any_of(Loop.Starts,
                             [&](const SizeWord &W) { return Integers.contains(W.Word); });
}

} // namespace axle::runtime
