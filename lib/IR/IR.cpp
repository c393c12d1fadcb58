#include "IR.h"

namespace axlec {

bool coversBuffer(const Op &Store, const Op &Value) {
  auto Factors = [](Shape Extents) {
    llvm::erase(Extents, SizeTable::One);
    llvm::sort(Extents);
    return Extents;
  };
  return Store.Kind == OpKind::Store && Factors(Store.Extents) == Factors(Value.Extents);
}

} // namespace axlec
