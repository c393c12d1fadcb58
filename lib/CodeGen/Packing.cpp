#include "Packing.h"

using namespace llvm;

namespace axlec {

unsigned byteSize(Emitter &E, Type *Element) {
  return E.GetInsertBlock()->getDataLayout().getTypeAllocSize(Element);
}

/// Calls `Visit(field index, type, offset)`. A type that is no struct is its own one field.
static void forEachField(Emitter &E, Type *Element,
                         function_ref<void(unsigned, Type *, unsigned)> Visit) {
  auto *Record = dyn_cast<StructType>(Element);
  if (!Record)
    return Visit(0, Element, 0);
  const StructLayout *Layout = E.GetInsertBlock()->getDataLayout().getStructLayout(Record);
  for (auto [Index, Field] : enumerate(Record->elements()))
    Visit(Index, Field, Layout->getElementOffset(Index));
}

/// The elements' bytes in integers of `Unit` bytes. Fields are aligned, so each either lies within
/// one unit or consists of whole ones.
static Values pack(Emitter &E, ArrayRef<Value *> Elements, unsigned Unit) {
  Type *Element = Elements.front()->getType(), *UnitType = E.getIntNTy(8 * Unit);
  const unsigned Size = byteSize(E, Element);
  Values Units(divideCeil(Size * Elements.size(), Unit), Constant::getNullValue(UnitType));
  // In this form two conversions to 16-bit floats become one instruction.
  if (Element->isIntegerTy(16) && Unit == 4 && Elements.size() % 2 == 0) {
    for (auto [Index, Pair] : enumerate(Units))
      Pair = E.CreateBitCast(
          E.CreateInsertElement(E.CreateInsertElement(FixedVectorType::get(Element, 2),
                                                      E.CreateFreeze(Elements[2 * Index]),
                                                      uint64_t{0}),
                                E.CreateFreeze(Elements[2 * Index + 1]), 1),
          UnitType);
    return Units;
  }
  for (auto [Position, Whole] : enumerate(Elements))
    forEachField(E, Element, [&](unsigned Index, Type *Field, unsigned Offset) {
      const unsigned Bytes = byteSize(E, Field), At = Position * Size + Offset;
      Value *Bits = Element->isStructTy() ? E.CreateExtractValue(Whole, Index) : Whole;
      Bits = E.CreateBitCast(Bits, E.getIntNTy(8 * Bytes));
      if (Bytes < Unit) {
        // Padding may be poison, which must not spread to its neighbours.
        Value *Part = E.CreateShl(E.CreateZExt(E.CreateFreeze(Bits), UnitType), 8 * (At % Unit));
        Units[At / Unit] = E.CreateOr(Part, Units[At / Unit]);
      }
      for (unsigned Part = 0; Part < Bytes / Unit; ++Part)
        Units[At / Unit + Part] = E.CreateTrunc(E.CreateLShr(Bits, 8 * Unit * Part), UnitType);
    });
  return Units;
}

static Value *unpack(Emitter &E, ArrayRef<Value *> Units, Type *Element, unsigned Position) {
  const unsigned Unit = byteSize(E, Units.front()->getType());
  Value *Whole = PoisonValue::get(Element);
  forEachField(E, Element, [&](unsigned Index, Type *Field, unsigned Offset) {
    const unsigned Bytes = byteSize(E, Field), At = Position * byteSize(E, Element) + Offset;
    Type *FieldBits = E.getIntNTy(8 * Bytes);
    Value *Bits = E.CreateZExtOrTrunc(E.CreateLShr(Units[At / Unit], 8 * (At % Unit)), FieldBits);
    for (unsigned Part = 1; Part < Bytes / Unit; ++Part)
      Bits = E.CreateOr(
          Bits, E.CreateShl(E.CreateZExt(Units[At / Unit + Part], FieldBits), 8 * Unit * Part));
    Bits = E.CreateBitCast(Bits, Field);
    Whole = Element->isStructTy() ? E.CreateInsertValue(Whole, Bits, Index) : Bits;
  });
  return Whole;
}

Values toWords(Emitter &E, const Values &Elements) {
  Values Words;
  for (Value *Element : Elements)
    append_range(Words, pack(E, Element, 4));
  return Words;
}

Values fromWords(Emitter &E, ArrayRef<Value *> Words, const Values &Like) {
  Values Elements;
  for (Value *Model : Like) {
    Elements.push_back(unpack(E, Words, Model->getType(), 0));
    Words = Words.drop_front(divideCeil(byteSize(E, Model->getType()), 4));
  }
  return Elements;
}

namespace {

/// A vector is moved in pieces, and a piece is one unit or several.
struct Pieces {
  Pieces(Emitter &E, Type *Element, unsigned Width)
      : Total(byteSize(E, Element) * Width), Bytes(vectorAlignment(byteSize(E, Element), Width)),
        Unit(std::min(Bytes, Element->getScalarSizeInBits() == 64 ? 8u : 4u)),
        Moved(E.getIntNTy(8 * Unit)) {
    if (Bytes > Unit)
      Moved = FixedVectorType::get(Moved, Bytes / Unit);
  }

  unsigned Total, Bytes, Unit;
  Type *Moved;
};

} // namespace

Values toUnits(Emitter &E, const Values &Elements) {
  return pack(E, Elements, Pieces(E, Elements.front()->getType(), Elements.size()).Unit);
}

Values fromUnits(Emitter &E, ArrayRef<Value *> Units, Type *Element, unsigned Width) {
  Values Elements;
  for (unsigned Position = 0; Position < Width; ++Position)
    Elements.push_back(unpack(E, Units, Element, Position));
  return Elements;
}

Values loadUnits(Emitter &E, Type *Element, unsigned Width, PieceAddress AddressOf) {
  const Pieces P(E, Element, Width);
  Values Units;
  for (unsigned At = 0; At < P.Total; At += P.Bytes) {
    Value *Piece = E.CreateAlignedLoad(P.Moved, AddressOf(At), Align(P.Bytes));
    for (unsigned Index = 0; Index < P.Bytes / P.Unit; ++Index)
      Units.push_back(P.Moved->isVectorTy() ? E.CreateExtractElement(Piece, Index) : Piece);
  }
  return Units;
}

Values loadVector(Emitter &E, Type *Element, unsigned Width, PieceAddress AddressOf) {
  return fromUnits(E, loadUnits(E, Element, Width, AddressOf), Element, Width);
}

void storeVector(Emitter &E, const Values &Elements, PieceAddress AddressOf) {
  const Pieces P(E, Elements.front()->getType(), Elements.size());
  const Values Units = toUnits(E, Elements);
  for (unsigned At = 0; At < P.Total; At += P.Bytes) {
    Value *Piece = PoisonValue::get(P.Moved);
    for (unsigned Index = 0; Index < P.Bytes / P.Unit; ++Index) {
      Value *Unit = Units[At / P.Unit + Index];
      Piece = P.Moved->isVectorTy() ? E.CreateInsertElement(Piece, Unit, Index) : Unit;
    }
    E.CreateAlignedStore(Piece, AddressOf(At), Align(P.Bytes));
  }
}

} // namespace axlec
