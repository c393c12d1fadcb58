#include "Passes.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace llvm;

namespace axlec {

/// Joins the sizes that must be equal if this one is not 0, or without `IsTrue`, if it is.
static void learnFrom(const SizeTable &Sizes, SizeId Condition, bool IsTrue,
                      IntEqClasses &Classes) {
  const auto &[Op, A, B, C] = Sizes[Condition];
  auto Learn = [&](SizeId Part, bool Truth) { learnFrom(Sizes, Part, Truth, Classes); };
  if (Op == SizeOp::Equal && B == SizeTable::Zero) {
    Learn(A, !IsTrue);
  } else if (Op == SizeOp::Equal && IsTrue) {
    Classes.join(A, B);
  } else if (Op == (IsTrue ? SizeOp::And : SizeOp::Or)) {
    Learn(A, IsTrue);
    Learn(B, IsTrue);
  } else if (Op == SizeOp::Select && IsTrue && (B == SizeTable::Zero || C == SizeTable::Zero)) {
    Learn(A, C == SizeTable::Zero);
    Learn(C == SizeTable::Zero ? B : C, true);
  } else if (Op == SizeOp::Sub && A == SizeTable::Zero) { // a truth value, sign-extended
    Learn(B, IsTrue);
  }
}

/// For each size, the one that stands for it: a constant if one is known, else the oldest of its
/// class, rebuilt from what stands for its operands.
static std::vector<SizeId> representatives(Kernel &K) {
  const SizeId Count = K.Sizes.size();
  IntEqClasses Classes(Count);
  for (const format::Check &C : concat<format::Check>(K.Assumed, K.Checks))
    if (const format::Size &Holds = K.Sizes[C.Holds];
        is_contained({format::Fault::shape_mismatch, format::Fault::carried_shape}, C.What) &&
        Holds.Op == SizeOp::Equal)
      Classes.join(Holds.A, Holds.B);
    else if (C.What == format::Fault::requirement)
      learnFrom(K.Sizes, C.Holds, true, Classes);

  std::vector<std::optional<SizeId>> Chosen(Count);
  for (SizeId Id = 0; Id < Count; ++Id)
    if (K.Sizes.asConstant(Id))
      Chosen[Classes.findLeader(Id)] = Id;

  std::vector<SizeId> Result;
  for (SizeId Id = 0; Id < Count; ++Id) {
    std::optional<SizeId> &Leader = Chosen[Classes.findLeader(Id)];
    if (const auto Operands = K.Sizes.operands(Id); !Leader && !Operands.empty())
      Leader = K.Sizes.apply(K.Sizes[Id].Op, Result[Operands[0]],
                             Operands.size() > 1 ? Result[Operands[1]] : SizeTable::Zero,
                             Result[Operands.back()]);
    if (!Leader)
      Leader = Id;
    Result.push_back(K.Sizes.asConstant(Id) ? Id : *Leader);
  }
  return Result;
}

void unifyExtents(Kernel &K) {
  // The checks keep the original sizes: they are what makes the substitution true.
  const std::vector<SizeId> Substitute = representatives(K);
  for (Op &O : K.Ops)
    O.forEachSize([&](SizeId &Id) { Id = Substitute[Id]; });

  std::set<std::tuple<format::Fault, SizeId, Shape>> Seen;
  erase_if(K.Checks, [&](const format::Check &C) {
    if (C.What == format::Fault::too_many_elements)
      return !Seen.emplace(C.What, SizeTable::Zero, C.First).second;
    return C.Holds == SizeTable::One || !Seen.emplace(C.What, C.Holds, Shape{}).second;
  });
}

} // namespace axlec
