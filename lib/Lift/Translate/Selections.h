// Selections, as operations on arrays of the full length.
#pragma once

#include "ArrayBuilder.h"

namespace axlec {

/// Each operation is ArrayBuilder's where no operand is a selection. The operands of one operation
/// must be `compatible`.
class Selections {
public:
  Selections(ArrayBuilder &Arrays, Kernel &K, FunctionPool &Pool, llvm::LLVMContext &Context)
      : Arrays(Arrays), K(K), Pool(Pool), IndexType(llvm::Type::getInt64Ty(Context)) {}

  /// Whether there is no selection among them, or only selections by one mask and scalars.
  bool compatible(llvm::ArrayRef<Array> Xs);

  Array select(const Array &X, const Array &Mask);
  /// The number of selected elements, of rank 0.
  ValueId count(const Array &Selection);
  /// For when the code that computed them may not have run.
  void forgetCounts() { Counts.clear(); }
  /// One of the masks that are the same as this one, and always that one.
  ValueId firstSame(ValueId Mask);

  Array position(const Array &X, int Axis);
  Array map(const Closure &F, llvm::ArrayRef<Array> Xs);
  Array gather(const Array &X, llvm::ArrayRef<Array> Indices);
  Array reduce(const Closure &F, const Array &X, unsigned Axes, bool Commutative);
  Array scan(const Closure &F, const Array &X, int Axis, bool Exclusive);
  /// `Xs` is the value, the mask and the indices.
  void scatter(const Array &Place, llvm::ArrayRef<Array> Xs, merge How);
  /// `y[mask] = x`, for a scalar or a selection by that mask.
  void assign(const Array &Place, const Array &Mask, const Array &X);
  void compact(const Array &Place, const Array &Selection);

  void addResult(const Array &X, bool IsArray);
  /// After the kernel's own results, adds a `detail::result_length` for each that is a selection.
  void addLengths();

private:
  bool isSameValue(ValueId A, ValueId B);
  Array ones(ValueId Mask);
  Closure addition();
  Array paired(const Array &Selection);
  Closure overPairs(const Closure &F);
  Array unpaired(const Array &Pairs, llvm::Type *Element);

  ArrayBuilder &Arrays;
  Kernel &K;
  FunctionPool &Pool;
  llvm::Type *IndexType;
  llvm::DenseSet<std::pair<ValueId, ValueId>> Same;
  llvm::SmallVector<ValueId> Masks; // no two are the same
  /// For each of those.
  llvm::DenseMap<ValueId, ValueId> Counts;
  /// The index and the count of each result that is a selection.
  llvm::SmallVector<std::pair<unsigned, ValueId>> Returned;
};

} // namespace axlec
