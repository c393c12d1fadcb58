// A stage has only each thread's own element of a scan at hand. To read one element of each line,
// such as the last, a reduction in the same stage picks it, and the scan is never stored.
#include "IR/Flagged.h"
#include "Passes.h"
#include "Rewriter.h"

using namespace llvm;

namespace axlec {

/// The element at `Index` of each line.
static ValueId pick(Kernel &K, Rewriter &New, ValueId Scan, SizeId Index, const Location &Where) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): emitting moves the operations
  const Op Whole = K[Scan];
  llvm::Module &Scalars = *Whole.Function->getParent();
  Type *Int = Type::getInt64Ty(Scalars.getContext()), *Flagged = flaggedType(Whole.Type);
  auto Flag = [](IRBuilderBase &B, Function &F) {
    return withFlag(B, F.getArg(0), B.CreateICmpEQ(F.getArg(1), F.getArg(2)));
  };
  auto Prefer = [&](IRBuilderBase &B, Function &F) {
    Value *IsSecond = isFlagSet(B, F.getArg(1)), *Chosen = PoisonValue::get(Flagged);
    for (unsigned Field : seq(Flagged->getStructNumElements())) {
      Value *First = B.CreateExtractValue(F.getArg(0), Field);
      Value *Second = B.CreateExtractValue(F.getArg(1), Field);
      Chosen = B.CreateInsertValue(Chosen, B.CreateSelect(IsSecond, Second, First), Field);
    }
    return Chosen;
  };
  auto Unwrap = [&](IRBuilderBase &B, Function &F) {
    return withoutFlag(B, F.getArg(0), Whole.Type);
  };

  const ValueId Positions = New.emit({.Kind = OpKind::Iota,
                                      .Type = Int,
                                      .Extents = Whole.Extents,
                                      .Formula = identityMap(Whole.rank())[Whole.Axis]});
  const ValueId Wanted = New.emit({.Kind = OpKind::Size, .Type = Int, .Formula = {Index, {}}});
  Op Next{.Kind = OpKind::Map,
          .Type = Flagged,
          .Extents = Whole.Extents,
          .Operands = {Scan, Positions, Wanted},
          .Function = helperFunction(Scalars, "axle.flag", Flagged, {Whole.Type, Int, Int}, Flag),
          .Where = Where};
  Next = {.Kind = OpKind::Reduce,
          .Type = Flagged,
          .Extents = without(Whole.Extents, Whole.Axis),
          .Operands = {New.emit(Next)},
          .Function = helperFunction(Scalars, "axle.flagged", Flagged, {Flagged, Flagged}, Prefer),
          .Axis = Whole.Axis,
          .Commutative = true,
          .Where = Where};
  return New.emit({.Kind = OpKind::Map,
                   .Type = Whole.Type,
                   .Extents = Next.Extents,
                   .Operands = {New.emit(Next)},
                   .Function = helperFunction(Scalars, "axle.unflag", Whole.Type, Flagged, Unwrap),
                   .Where = Where});
}

bool pickFromScans(Kernel &K) {
  constexpr size_t MostPicks = 4, MostBytes = 32;
  // The places that are picked of each scan, unless it is stored in any case.
  std::map<ValueId, std::set<SizeId>> Picks;
  std::set<ValueId> Stored;
  for (const Op &O : K.Ops) {
    if (!O.is(op::Rearranges) || K[O.Operands[0]].Kind != OpKind::Scan)
      continue;
    const Op &Scan = K[O.Operands[0]];
    if (O.Kind == OpKind::View && O.Map[Scan.Axis].isFixed() &&
        Scan.Function->getDataLayout().getTypeAllocSize(Scan.Type) <= MostBytes)
      Picks[O.Operands[0]].insert(O.Map[Scan.Axis].Offset);
    else
      Stored.insert(O.Operands[0]);
  }
  std::erase_if(Picks, [&](const auto &Of) {
    return Stored.contains(Of.first) || Of.second.size() > MostPicks;
  });
  if (Picks.empty())
    return false;

  Rewriter New(K);
  std::map<std::pair<ValueId, SizeId>, ValueId> Picked;
  New.rewriteEach([&](ValueId Id, const Op &O) {
    if (O.Kind != OpKind::View || !Picks.contains(New.Old[Id].Operands[0]))
      return New.emit(O);
    const int Axis = K[O.Operands[0]].Axis;
    const auto [Known, IsNew] = Picked.try_emplace({O.Operands[0], O.Map[Axis].Offset});
    if (IsNew)
      Known->second = pick(K, New, O.Operands[0], O.Map[Axis].Offset, O.Where);
    return New.view(Known->second, without(O.Map, Axis), O.Extents, O.Where);
  });
  return true;
}

} // namespace axlec
