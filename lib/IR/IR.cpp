#include "IR.h"
#include "Limits.h"

namespace axlec {

void Op::setFolded(unsigned Bits, size_t SourceRank) {
  const bool IsOne = llvm::has_single_bit(Bits);
  Axis = IsOne ? llvm::countr_zero(Bits) : AllAxes;
  Axes = IsOne || Bits + 1 == 1u << SourceRank ? 0 : Bits;
}

void Op::forEachSize(llvm::function_ref<void(SizeId &)> Visit) {
  llvm::for_each(Extents, Visit);
  Formula.forEachSize(Visit);
  for (Affine &Each : Map)
    Each.forEachSize(Visit);
  llvm::for_each(Target, Visit);
}

bool Kernel::isShort(SizeId Extent) const {
  return Extent == ShortExtent ||
         uint64_t(Sizes.asConstant(Extent).value_or(-1)) <= limits::ShortAxis;
}

ValueId Kernel::firstVersion(ValueId Version) const {
  while (Ops[Version].is(op::Writer))
    Version = Ops[Version].Operands[0];
  return Version;
}

void Kernel::keepOnly(llvm::function_ref<bool(ValueId)> IsWanted) {
  std::vector<bool> IsLive(Ops.size());
  for (ValueId Id = Ops.size(); Id-- > 0;)
    if (IsLive[Id] || IsWanted(Id)) {
      IsLive[Id] = true;
      for (ValueId Operand : Ops[Id].Operands)
        IsLive[Operand] = true;
    }
  std::vector<Op> Old = std::exchange(Ops, {});
  std::vector<ValueId> Moved(Old.size());
  for (auto [Id, O] : llvm::enumerate(Old))
    if (IsLive[Id]) {
      for (ValueId &Operand : O.Operands)
        Operand = Moved[Operand];
      Moved[Id] = append(std::move(O));
    }
}

llvm::SmallVector<const Kernel *> Module::allKernels() const {
  llvm::SmallVector<const Kernel *> All;
  for (const Kernel &K : Kernels)
    for (const Kernel &Part : llvm::concat<const Kernel>(llvm::ArrayRef(K), K.Blocks)) {
      All.push_back(&Part);
      llvm::append_range(All, llvm::make_pointer_range(Part.Specialised));
    }
  return All;
}

bool coversBuffer(const Op &Store, const Op &Value) {
  auto Factors = [](Shape Extents) {
    llvm::erase(Extents, SizeTable::One);
    llvm::sort(Extents);
    return Extents;
  };
  return Store.Kind == OpKind::Store && Factors(Store.Extents) == Factors(Value.Extents);
}

} // namespace axlec
