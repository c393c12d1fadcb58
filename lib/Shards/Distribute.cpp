// A buffer of the kernel's own is split as soon as anything that is split is stored in it.
#include "Distribute.h"

using namespace llvm;

namespace axlec {
namespace {

Op &bufferOf(Kernel &K, ValueId Version) { return K.Ops[K.firstVersion(Version)]; }

/// The caller gets a result sharded in any case, so each rank need only compute its own rows.
void splitPlainResults(Kernel &K) {
  for (Op &O : K.Ops)
    O.IsSplit = O.Kind == OpKind::Result && O.rank() > 0;
  for (auto [Id, O] : enumerate(K.Ops))
    if (O.is(op::Indexed))
      bufferOf(K, Id).IsSplit = false;
}

class Spreader {
public:
  explicit Spreader(Kernel &Whole) : Whole(Whole) {}

  std::optional<Misfit> run() {
    for_each(Whole.parts(), splitPlainResults);
    while (std::exchange(HasChanged, false)) {
      for (Kernel &Part : Whole.parts())
        followStores(Part);
      format::forEachStep(Whole.Steps, [&](const format::Step &S) { followStep(S); });
    }
    return Found;
  }

private:
  /// Only a variable can be.
  bool split(unsigned Parameter) {
    if (Parameter + Whole.Variables < Whole.Parameters.size())
      return false;
    Whole.Parameters[Parameter].IsSplit = HasChanged = true;
    for (Kernel &Block : Whole.Blocks)
      Block.Parameters[Parameter].IsSplit = true;
    return true;
  }

  void followStores(Kernel &K) {
    Divisions Of(K);
    for (auto [Id, O] : enumerate(K.Ops)) {
      if (Of.axisOf(Id) || O.Kind != OpKind::Store || !Of.axisOf(O.Operands[1]))
        continue;
      if (Op &Buffer = bufferOf(K, Id); Buffer.Kind == OpKind::Parameter)
        split(Buffer.Index);
      else
        Buffer.IsSplit = HasChanged = true;
    }
  }

  void followStep(const format::Step &S) {
    if (S.Kind != format::StepKind::Swap && S.Kind != format::StepKind::Copy)
      return;
    const bool IsFirstSplit = Whole.Parameters[S.Subject].IsSplit;
    if (IsFirstSplit != Whole.Parameters[S.Other].IsSplit &&
        !split(IsFirstSplit ? S.Other : S.Subject))
      Found = {{S.Where.File, S.Where.Line, 1},
               "this carries an array that every rank has whole in place of a sharded one"};
  }

  Kernel &Whole;
  bool HasChanged = true;
  std::optional<Misfit> Found;
};

} // namespace

std::optional<Misfit> distribute(Kernel &K, llvm::Module &Scalars) {
  std::optional<Misfit> OfSteps = Spreader(K).run();
  for (Kernel &Part : K.parts())
    if (std::optional<Misfit> Found = exchangePartialResults(Part, Scalars))
      return Found;
  return OfSteps;
}

} // namespace axlec
