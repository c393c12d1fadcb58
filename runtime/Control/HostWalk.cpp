#include "HostWalk.h"

using namespace axle::format;

namespace axle::runtime {

void walk(const Image &Plan, std::span<const Step> Steps, Variables &State, const StepActions &Do) {
  auto Holds = [&](const Step &S) {
    return S.IsOnDevice ? Do.Read(State.array(S.Subject)) != 0 : State.advance(S);
  };
  auto IsTakenOver = [&](const Step &S) { return Do.TakesOver && Do.TakesOver(S); };
  for (const Step &S : Steps)
    switch (S.Kind) {
    case StepKind::Run:
      Do.Run(Plan.Blocks[S.Subject]);
      break;
    case StepKind::Swap:
      State.swap(S.Subject, S.Other);
      break;
    case StepKind::Copy:
      State.reshape(S.Other, State.array(S.Subject));
      Do.Copy(State.array(S.Subject), State.array(S.Other));
      break;
    case StepKind::Fetch:
      State.integer(S.Other) = Do.Read(State.array(S.Subject));
      break;
    case StepKind::If:
      if (!IsTakenOver(S) && Holds(S))
        walk(Plan, S.Body, State, Do);
      break;
    case StepKind::Loop:
      if (IsTakenOver(S))
        break;
      State.assign(S.Starts, State.evaluate(S));
      do
        walk(Plan, S.Body, State, Do);
      while (Holds(S));
      break;
    }
}

void walkOnHost(const Image &Plan, Variables &State, const StepActions &Do) {
  const Variables::Binding AtFirst = State.binding();
  auto GiveBack = [&] {
    State.forgetOwn();
    State.restore(AtFirst, Do.Copy);
  };
  try {
    walk(Plan, Plan.Steps, State, Do);
  } catch (...) {
    GiveBack();
    throw;
  }
  GiveBack();
}

} // namespace axle::runtime
