#include "Rehearsal.h"

#include "Rules/Buffers.h"
#include "StepTraits.h"
#include "Variables.h"

#include <axle/error.h>

#include <algorithm>

using namespace axle::format;

namespace axle::runtime {
namespace {

struct Rehearsal {
  bool follow(std::span<const Step> Steps) {
    return std::ranges::all_of(Steps, [&](const Step &S) { return follow(S); });
  }

  bool follow(const Step &S) {
    switch (S.Kind) {
    case StepKind::Run:
      State.enter(Plan.Blocks[S.Subject], Sizes);
      Visit(Plan.Blocks[S.Subject]);
      return true;
    case StepKind::Swap:
      State.swap(S.Subject, S.Other);
      return true;
    case StepKind::Copy:
      State.reshape(S.Other, State.array(S.Subject));
      return true;
    case StepKind::If:
      return S.IsOnDevice ? followPerhaps(S) : !State.evaluate(S)[S.Condition] || follow(S.Body);
    case StepKind::Loop:
      return followLoop(S);
    case StepKind::Fetch:
      break;
    }
    return false;
  }

  /// A check that fails there matters only if the data takes that way.
  bool followPerhaps(const Step &If) {
    try {
      return follow(If.Body);
    } catch (const error &Cause) {
      if (Cause.code() == errc::load || Cause.code() == errc::driver)
        throw;
      return true;
    }
  }

  bool followLoop(const Step &Loop) {
    State.assign(Loop.Starts, State.evaluate(Loop));
    if (!follow(Loop.Body))
      return false;
    if (Wanted == Rounds::First || Loop.IsOnDevice)
      return true;
    const bool RoundsDiffer = StepTraits(Plan, Loop).readsCounterOf(Loop);
    while (State.advance(Loop))
      if (RoundsDiffer && !follow(Loop.Body))
        return false;
    return true;
  }

  const Image &Plan;
  Rounds Wanted;
  Variables State;
  std::vector<std::int64_t> &Sizes;
  const std::function<void(const Block &)> &Visit;
};

} // namespace

bool rehearse(const Image &Plan, Arguments Given, Rounds Wanted,
              std::vector<detail::region> &Arrays, std::vector<std::int64_t> &Sizes,
              const std::function<void(const Block &)> &Visit) {
  evaluateSizes(Plan, Plan.firstBlock(), Given, Arrays, Sizes);
  Visit(Plan.firstBlock());
  auto Nowhere = [](std::uint64_t) { return FreshAddress; };
  return Rehearsal{Plan, Wanted, {Plan, Given, Arrays, Nowhere}, Sizes, Visit}.follow(Plan.Steps);
}

void forEachResult(const Image &Plan, Arguments Given,
                   const std::function<void(const Buffer &, const detail::region &)> &Visit) {
  std::vector<detail::region> Arrays;
  for (const detail::argument &Each : Given)
    Arrays.push_back(Each.array.elements);
  std::vector<std::int64_t> Sizes;
  rehearse(Plan, Given, Rounds::All, Arrays, Sizes, [&](const Block &Part) {
    for (const std::uint32_t I : Part.Buffers.numbers())
      if (const Buffer &B = Plan.Buffers[I]; B.Kind == BufferKind::ArrayResult)
        Visit(B, layoutOf(B, Sizes));
  });
}

} // namespace axle::runtime
