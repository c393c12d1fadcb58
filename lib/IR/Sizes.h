// Integer expressions over a kernel's arguments, which the host evaluates at each launch.
#pragma once

#include "Format/Image.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <map>
#include <tuple>

namespace axlec {

namespace format = axle::format;
using format::Shape;
using format::SizeId;
using format::SizeOp;

/// Holds each expression once, folded, and after its operands, so that equal ids mean equal values.
class SizeTable {
public:
  static constexpr SizeId Zero = format::ZeroSize, One = format::OneSize;

  SizeTable();

  SizeId constant(int64_t Value);
  SizeId leaf(SizeOp Op, unsigned Parameter, unsigned B, unsigned C = 0);
  SizeId apply(SizeOp Op, SizeId A, SizeId B, SizeId C = Zero);

  SizeId add(SizeId A, SizeId B) { return apply(SizeOp::Add, A, B); }
  SizeId mul(SizeId A, SizeId B) { return apply(SizeOp::Mul, A, B); }
  SizeId product(llvm::ArrayRef<SizeId> Factors);
  Shape rowMajorStrides(llvm::ArrayRef<SizeId> Extents);

  std::optional<int64_t> asConstant(SizeId Id) const;
  /// False unless that is plain to see.
  bool isNonNegative(SizeId Id) const;
  llvm::SmallVector<SizeId, 3> operands(SizeId Id) const;
  const format::Size &operator[](SizeId Id) const { return Entries[Id]; }
  size_t size() const { return Entries.size(); }

  /// The steps that these ids need, which it changes into numbers of steps. `Zero` and `One` stay.
  format::SizeProgram extract(llvm::ArrayRef<SizeId *> Uses) const;

private:
  SizeId intern(format::Size Entry);
  std::optional<SizeId> fold(SizeOp Op, SizeId A, SizeId B, SizeId C);

  std::vector<format::Size> Entries;
  std::map<std::tuple<SizeOp, int64_t, int64_t, int64_t>, SizeId> Ids;
};

inline unsigned withoutBit(unsigned Bits, unsigned Position) {
  return (Bits & ((1U << Position) - 1)) | (Bits >> (Position + 1) << Position);
}

template <class List> List without(List Items, size_t Position) {
  Items.erase(Items.begin() + Position);
  return Items;
}

} // namespace axlec
