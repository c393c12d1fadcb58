// The language's rules for shapes, views and memory, as operations and checks of the array IR.
#pragma once

#include "Lift/FaultSites.h"
#include "Lift/Outline/FunctionPool.h"

#include "llvm/ADT/MapVector.h"

namespace axlec {

/// An axis that a view has lost to an index from the data.
struct PickedAxis {
  Shape Steps; // along each axis of the base
  SizeId Extent;
  ValueId Index; // in range
};

/// What a handle names: a view of a value, or of an output's memory.
struct Array {
  /// A value; for a place, its parameter's first version.
  ValueId Base = 0;
  bool IsPlace = false;
  /// For each axis of `Base`.
  IndexMap Map{};
  Shape Extents{};
  /// One bit for each axis that broadcasts. Its extent is 1.
  unsigned Stretching = 0;
  /// Of a selection, whose `Base` has the full length. Only `Selections` heeds it.
  std::optional<ValueId> Mask{};
  /// `Map` is as if their indices were 0.
  std::vector<PickedAxis> Picked{};

  size_t rank() const { return Extents.size(); }
  bool stretches(size_t Axis) const { return Stretching >> Axis & 1; }
};

/// An index that is known on the host, or a rank-0 i64 on the device.
struct Subscript {
  std::optional<SizeId> OnHost;
  ValueId OnDevice = 0;
};

/// An element function and the rank-0 values that follow its elements.
struct Closure {
  llvm::Function *Function = nullptr;
  llvm::SmallVector<ValueId, 3> Captures{};
};

/// Markers.def says what each operation means. Axes must be in range.
class ArrayBuilder {
public:
  ArrayBuilder(Kernel &K, FunctionPool &Pool, llvm::Module &Scalars)
      : K(K), Sizes(K.Sizes), Pool(Pool), Scalars(Scalars),
        IndexType(llvm::Type::getInt64Ty(Scalars.getContext())) {}

  /// Where what follows comes from.
  void setLocation(Location Next) { Where = std::move(Next); }

  /// From here on each place is read afresh from its parameter or variable, which `NumberOf` gives
  /// for its first version.
  void startBlock(llvm::function_ref<unsigned(ValueId)> NumberOf);

  llvm::Type *indexType() const { return IndexType; }
  ValueId append(Op New);
  ValueId sizeValue(SizeId Size);
  /// Of rank 0.
  ValueId call(llvm::Function *Function, llvm::ArrayRef<ValueId> Operands);
  llvm::Type *typeOf(ValueId Id) const { return K[Id].Type; }

  Array whole(ValueId Id, unsigned Stretching = 0) const;
  bool isWhole(const Array &X) const;
  llvm::SmallVector<Array> broadcastTogether(llvm::ArrayRef<Array> Xs);
  /// The array's elements now.
  ValueId value(const Array &X);
  Array snapshot(Array X) const;

  Array parameter(unsigned Index, format::Access Use, unsigned Rank, llvm::Type *Element);
  /// The place of the kernel's next result, with the type and extents of `X`.
  Array result(const Array &X, bool IsArray);
  /// A new place with the type and extents of `X`.
  Array unwritten(const Array &X);
  Array scratch(const Array &X);
  void addResult(const Array &X, bool IsArray);
  void store(const Array &Place, const Array &X);
  void require(SizeId Holds, format::Fault What, Shape First = {}, Shape Second = {});
  /// The same for rank-0 values, which the device checks.
  void requireOnDevice(ValueId Holds, format::Fault What, ValueId First, ValueId Second);
  void scatter(const Array &Place, const Array &X, const Array &Mask, llvm::ArrayRef<Array> Indices,
               merge How);
  /// Sends the value to each of these indices.
  void assign(const Array &Place, const Array &X, llvm::ArrayRef<Array> Indices);
  /// The place must be whole.
  void compact(const Array &Place, ValueId Elements, ValueId Mask);

  SizeId extent(const Array &X, SizeId Axis);
  Array slice(const Array &X, unsigned Axis, SizeId First, SizeId Step, SizeId Count);
  Array pick(const Array &X, unsigned Axis, SizeId Index);
  Array pickOnDevice(const Array &X, unsigned Axis, ValueId Index);
  Array slide(const Array &X, unsigned Axes, SizeId Count, bool Drops);
  Array insertAxis(const Array &X, unsigned Axis);
  Array permute(const Array &X, llvm::ArrayRef<unsigned> Order);
  Array reshape(const Array &X, Shape Extents);

  Array iota(const Shape &Extents);
  Array position(const Array &X, int Axis);
  Array map(const Closure &F, llvm::ArrayRef<Array> Xs);
  Array gather(const Array &X, llvm::ArrayRef<Array> Indices);
  Array read(Array X, llvm::ArrayRef<Subscript> Indices);
  /// With a bit for each axis to fold.
  Array reduce(const Closure &F, const Array &X, unsigned Axes, bool Commutative);
  Array scan(const Closure &F, const Array &X, int Axis, bool Exclusive);
  Array sweep(const Closure &F, llvm::ArrayRef<Array> StartAndOperands, int Axis);
  Array sort(const Closure &F, ordering Orders, const Array &X, int Axis, const Array &First,
             SizeId Count);
  ValueId table(const Array &X);

  // These are in Joining.cpp.
  Array choose(const Array &Mask, const Array &Then, const Array &Else);
  Array both(const Array &A, const Array &B);
  /// `Widths` has the places before and after for each axis.
  Array extend(const Array &X, beyond How, const Array &Fill, llvm::ArrayRef<SizeId> Widths);
  Array stack(llvm::ArrayRef<Array> Xs, unsigned Axis);
  /// The indices along an axis at which `roll` reads.
  Array rolled(const Array &X, unsigned Axis, SizeId Shift);

private:
  /// The view with its picked axes back, after the others. Appends their indices.
  Array unpicked(Array X, llvm::SmallVectorImpl<Array> &Indices);
  llvm::SmallVector<Array> positions(const Array &X);
  /// The buffer of a temporary whose final contents are all of `X`.
  std::optional<ValueId> finishedScratch(const Array &X) const;
  /// `Inner` gives the indices of `X` from those of the result.
  Array view(const Array &X, const IndexMap &Inner, Shape Extents, unsigned Stretching);
  /// Appends the next version of the place's buffer. `New` lacks the old one as its first operand.
  void write(const Array &Place, Op New);
  /// Only the extents and the stretching axes are set.
  Array commonShape(llvm::ArrayRef<Array> Xs);
  Array broadcast(const Array &X, const Shape &Extents);
  Array elementwise(Op New, llvm::ArrayRef<Array> Xs, llvm::ArrayRef<ValueId> Trailing);
  Op fold(OpKind Kind, const Closure &F, const Array &X, int Axis);
  /// Works out the extent that is -1, if just one is.
  void complete(Shape &Extents, const Shape &Source);
  void requireAgreement(const Array &A, const Array &B, size_t FromEnd);
  void requireValid(const Shape &Extents);
  SizeId checkedIndex(SizeId Index, SizeId Extent);
  ValueId checkedOnDevice(ValueId Index, SizeId Extent);

  Kernel &K;
  SizeTable &Sizes;
  FunctionPool &Pool;
  llvm::Module &Scalars;
  llvm::Type *IndexType;
  Location Where;
  /// From each output's first version to its latest.
  llvm::MapVector<ValueId, ValueId> Versions;
  llvm::DenseSet<SizeId> Required;
  llvm::DenseSet<std::pair<SizeId, SizeId>> Agreeing;
};

} // namespace axlec
