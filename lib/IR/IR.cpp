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
