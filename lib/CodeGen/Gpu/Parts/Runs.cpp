#include "Runs.h"

using namespace llvm;

namespace axlec {

Runs::Runs(Machine &M, Int HasLine, Int Own, Int Spacing, unsigned Bytes)
    : M(M), HasLine(HasLine), Own(Own), Spacing(Spacing),
      Exchange(M.allocateShared(M.Threads * Bytes)) {}

Values Runs::total(Folds &Fold, const Values &Mine, Int Valid) {
  auto Share = [&](const Values &Sum) {
    M.barrier();
    Fold.store(Sum, Exchange, M.thread());
    M.barrier();
    return Sum;
  };
  M.repeat(
      joined(Share(Mine), {M.i32(1)}),
      [&](const Values &State) { return M.wrap(State.back()) < Valid; },
      [&](Values Sum) {
        const Int Distance = M.wrap(Sum.pop_back_val());
        Sum = M.update(HasLine & (Own >= Distance) & (Own < Valid), Sum, [&] {
          return Fold.combine(Fold.load(Exchange, M.thread() - Distance * Spacing), Sum);
        });
        return joined(Share(Sum), {Distance * 2});
      });
  return Fold.load(Exchange, min(M.thread() + (Valid - 1 - Own) * Spacing, M.Threads - 1));
}

Values Runs::before(Folds &Fold) { return Fold.load(Exchange, max(M.thread() - Spacing, 0)); }

} // namespace axlec
