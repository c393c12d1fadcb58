#include "Flagged.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace axlec {

StructType *flaggedType(Type *Element) {
  SmallVector<Type *> Fields(Element->isStructTy() ? Element->subtypes() : ArrayRef(Element));
  unsigned Bits = 8;
  for (Type *Field : Fields)
    Bits = std::max(Bits, Field->getScalarSizeInBits());
  Fields.push_back(Type::getIntNTy(Element->getContext(), Bits));
  return StructType::get(Element->getContext(), Fields);
}

Value *withFlag(IRBuilderBase &B, Value *Element, Value *IsSet) {
  StructType *Type = flaggedType(Element->getType());
  unsigned Last = Type->getNumElements() - 1;
  Value *Flagged = PoisonValue::get(Type);
  for (unsigned Field : seq(Last))
    Flagged = B.CreateInsertValue(
        Flagged, Element->getType()->isStructTy() ? B.CreateExtractValue(Element, Field) : Element,
        Field);
  return B.CreateInsertValue(Flagged, B.CreateZExt(IsSet, Type->getElementType(Last)), Last);
}

Value *withoutFlag(IRBuilderBase &B, Value *Flagged, Type *Element) {
  if (!Element->isStructTy())
    return B.CreateExtractValue(Flagged, 0);
  Value *Whole = PoisonValue::get(Element);
  for (unsigned Field : seq(Element->getStructNumElements()))
    Whole = B.CreateInsertValue(Whole, B.CreateExtractValue(Flagged, Field), Field);
  return Whole;
}

Value *isFlagSet(IRBuilderBase &B, Value *Flagged) {
  return B.CreateIsNotNull(
      B.CreateExtractValue(Flagged, Flagged->getType()->getStructNumElements() - 1));
}

} // namespace axlec
