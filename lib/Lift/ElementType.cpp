#include "ElementType.h"

#include "llvm/IR/DerivedTypes.h"

using namespace llvm;

namespace axlec {
namespace {

class LeafCollector {
public:
  LeafCollector(LLVMContext &Context, Align Alignment, const DataLayout &Layout)
      : Context(Context), Widest(std::min<uint64_t>(Alignment.value(), 8)), Layout(Layout) {}

  void visit(Type *Part, uint64_t Offset) {
    if (auto *Struct = dyn_cast<StructType>(Part)) {
      const StructLayout *Fields = Layout.getStructLayout(Struct);
      for (auto [Index, Field] : enumerate(Struct->elements()))
        visit(Field, Offset + Fields->getElementOffset(Index));
    } else if (auto *Array = dyn_cast<ArrayType>(Part)) {
      visitEach(Array->getElementType(), Array->getNumElements(), Offset);
    } else if (auto *Vector = dyn_cast<FixedVectorType>(Part)) {
      visitEach(Vector->getElementType(), Vector->getNumElements(), Offset);
    } else if (isLeaf(Part, Offset)) {
      fillTo(Offset);
      Leaves.push_back(Part);
      End += Layout.getTypeAllocSize(Part);
    }
  }

  void fillTo(uint64_t Offset) {
    while (End < Offset) {
      uint64_t Bytes = Widest;
      while (End % Bytes != 0 || End + Bytes > Offset)
        Bytes /= 2;
      Leaves.push_back(IntegerType::get(Context, Bytes * 8));
      End += Bytes;
    }
  }

  SmallVector<Type *> Leaves;

private:
  void visitEach(Type *Element, uint64_t Count, uint64_t Offset) {
    for (uint64_t Index = 0; Index < Count; ++Index)
      visit(Element, Offset + Index * Layout.getTypeAllocSize(Element));
  }

  bool isLeaf(Type *Part, uint64_t Offset) const {
    uint64_t Bits = Part->getPrimitiveSizeInBits();
    return Bits >= 8 && isPowerOf2_64(Bits) && Bits / 8 <= Widest && Offset % (Bits / 8) == 0;
  }

  LLVMContext &Context;
  uint64_t Widest, End = 0;
  const DataLayout &Layout;
};

} // namespace

Type *elementType(Type *Object, Align Alignment, const DataLayout &Layout) {
  uint64_t Bytes = Layout.getTypeAllocSize(Object);
  // A variable may be aligned beyond its size, which must not add padding at the end.
  LeafCollector Collector(Object->getContext(), commonAlignment(Alignment, Bytes), Layout);
  Collector.visit(Object, 0);
  Collector.fillTo(Bytes);
  if (Collector.Leaves.size() == 1)
    return Collector.Leaves.front();
  return StructType::get(Object->getContext(), Collector.Leaves);
}

} // namespace axlec
