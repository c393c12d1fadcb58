#include "Sizes.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace axlec {

SizeTable::SizeTable() {
  constant(0);
  constant(1);
}

SizeId SizeTable::intern(format::Size Entry) {
  auto [It, IsNew] = Ids.try_emplace({Entry.Op, Entry.A, Entry.B, Entry.C}, Entries.size());
  if (IsNew)
    Entries.push_back(Entry);
  return It->second;
}

SizeId SizeTable::constant(int64_t Value) { return intern({SizeOp::Constant, Value}); }

SizeId SizeTable::leaf(SizeOp Op, unsigned Parameter, unsigned B, unsigned C) {
  return intern({Op, Parameter, B, C});
}

std::optional<int64_t> SizeTable::asConstant(SizeId Id) const {
  return Entries[Id].Op == SizeOp::Constant ? std::optional(Entries[Id].A) : std::nullopt;
}

SmallVector<SizeId, 3> SizeTable::operands(SizeId Id) const {
  const format::Size &Entry = Entries[Id];
  SmallVector<SizeId, 3> All{SizeId(Entry.A), SizeId(Entry.B), SizeId(Entry.C)};
  All.resize(format::traitsOf(Entry.Op).Operands);
  return All;
}

format::SizeProgram SizeTable::extract(ArrayRef<SizeId *> Uses) const {
  std::vector<bool> Live(size());
  Live[Zero] = Live[One] = true;
  for (SizeId *Id : Uses)
    Live[*Id] = true;
  for (SizeId Id = size(); Id-- > 0;)
    for (SizeId Operand : operands(Id))
      Live[Operand] = Live[Operand] || Live[Id];

  format::SizeProgram Steps;
  std::vector<SizeId> Moved(size());
  for (auto [Id, Old] : enumerate(Entries)) {
    if (!Live[Id])
      continue;
    Moved[Id] = Steps.size();
    Steps.push_back(Old.isLeaf() ? Old
                                 : format::Size{Old.Op, Moved[Old.A], Moved[Old.B], Moved[Old.C]});
  }
  for (SizeId *Id : Uses)
    *Id = Moved[*Id];
  return Steps;
}

bool SizeTable::isNonNegative(SizeId Id) const {
  const format::Size &Entry = Entries[Id];
  if (Entry.Op == SizeOp::SMax)
    return asConstant(Entry.B) >= 0;
  // The length of a slice: max(extent, dropped) - dropped.
  if (const auto Added = Entry.Op == SizeOp::Add ? asConstant(Entry.B) : std::nullopt)
    return *Added < 0 && *Added != INT64_MIN && Entries[Entry.A].Op == SizeOp::SMax &&
           asConstant(Entries[Entry.A].B) >= -*Added;
  if (is_contained({SizeOp::SDiv, SizeOp::UDiv, SizeOp::LShr, SizeOp::AShr}, Entry.Op))
    return isNonNegative(Entry.A) && (Entry.Op != SizeOp::SDiv || isNonNegative(Entry.B));
  return Entry.Op == SizeOp::Extent || (Entry.Op == SizeOp::Constant && Entry.A >= 0);
}

std::optional<SizeId> SizeTable::fold(SizeOp Op, SizeId A, SizeId B, SizeId C) {
  const std::optional<int64_t> Left = asConstant(A), Right = asConstant(B);
  if (Op == SizeOp::Select) {
    if (Left)
      return *Left ? B : C;
    return B == C ? std::optional(B) : std::nullopt;
  }
  if (Left && Right)
    return constant(format::applySizeOp(Op, *Left, *Right, 0));

  const format::Size First = Entries[A], Second = Entries[B];
  auto IsNegationOf = [&](const format::Size &Product, SizeId Other) {
    return Product.Op == SizeOp::Mul && Product.A == Other && asConstant(Product.B) == -1;
  };
  switch (Op) {
  case SizeOp::Add:
    if (B == Zero)
      return A;
    if (IsNegationOf(First, B) || IsNegationOf(Second, A))
      return Zero;
    // Constants move outwards, where they meet.
    if (First.Op == SizeOp::Add && asConstant(First.B))
      return Right ? add(First.A, add(First.B, B)) : add(add(First.A, B), First.B);
    if (Second.Op == SizeOp::Add && asConstant(Second.B))
      return add(add(A, Second.A), Second.B);
    break;
  case SizeOp::Sub:
    if (A == B)
      return Zero;
    if (Right)
      return add(A, apply(SizeOp::Sub, Zero, B));
    break;
  case SizeOp::Mul:
    if (B == Zero || B == One)
      return B == One ? A : Zero;
    if (Right && First.Op == SizeOp::Mul && asConstant(First.B))
      return mul(First.A, mul(First.B, B));
    if (Right && First.Op == SizeOp::Add && asConstant(First.B))
      return add(mul(First.A, B), mul(First.B, B));
    break;
  case SizeOp::SDiv:
  case SizeOp::UDiv:
    if (B == One)
      return A;
    break;
  case SizeOp::And:
    if (A == B || Right == -1)
      return A;
    if (B == Zero)
      return Zero;
    break;
  case SizeOp::Or:
  case SizeOp::Xor:
  case SizeOp::Shl:
  case SizeOp::LShr:
  case SizeOp::AShr:
    if (B == Zero)
      return A;
    break;
  case SizeOp::SMin:
  case SizeOp::SMax:
    if (A == B)
      return A;
    if (B == Zero && isNonNegative(A))
      return Op == SizeOp::SMax ? A : Zero;
    break;
  case SizeOp::Equal:
    if (A == B)
      return One;
    if (Right && *Right < 0 && isNonNegative(A))
      return Zero;
    break;
  case SizeOp::SLess:
    if (A == B || (B == Zero && isNonNegative(A)))
      return Zero;
    break;
  default:
    break;
  }
  return std::nullopt;
}

SizeId SizeTable::apply(SizeOp Op, SizeId A, SizeId B, SizeId C) {
  auto Order = [&](SizeId Id) { return std::pair(asConstant(Id).has_value(), Id); };
  if (format::traitsOf(Op).Commutes && Order(B) < Order(A))
    std::swap(A, B);
  if (std::optional<SizeId> Folded = fold(Op, A, B, C))
    return *Folded;
  return intern({Op, A, B, Op == SizeOp::Select ? C : Zero});
}

SizeId SizeTable::product(ArrayRef<SizeId> Factors) {
  SizeId All = One;
  for (SizeId Factor : Factors)
    All = mul(All, Factor);
  return All;
}

Shape SizeTable::rowMajorStrides(ArrayRef<SizeId> Extents) {
  Shape Strides;
  for (size_t Axis = 0; Axis < Extents.size(); ++Axis)
    Strides.push_back(product(Extents.drop_front(Axis + 1)));
  return Strides;
}

} // namespace axlec
