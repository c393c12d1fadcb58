// Sizes multiplied out, which shows when two are equal and when one divides another.
#pragma once

#include "Sizes.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace axlec {

/// A sum of products of *atoms*: the sizes that are no sum, difference or product.
class Polynomial {
public:
  Polynomial() = default;
  explicit Polynomial(int64_t Number);
  Polynomial(SizeTable &Sizes, SizeId Id);

  /// Equal polynomials get one id.
  SizeId toSize(SizeTable &Sizes) const;
  bool isZero() const { return Terms.empty(); }
  /// False unless that follows from what is known of the atoms.
  bool isNonNegative(llvm::function_ref<bool(SizeId)> IsAtomNonNegative) const;
  bool contains(SizeId Atom) const;

  friend Polynomial operator+(Polynomial A, const Polynomial &B);
  friend Polynomial operator*(const Polynomial &A, const Polynomial &B);
  friend Polynomial operator-(const Polynomial &A, const Polynomial &B) {
    return A + B * Polynomial(-1);
  }

  /// A quotient and a remainder, which has the terms that are no multiples.
  std::pair<Polynomial, Polynomial> dividedBy(const Polynomial &Divisor) const;

private:
  static Polynomial expand(SizeTable &Sizes, SizeId Id, unsigned &Budget);
  void add(const Shape &Atoms, uint64_t Factor);

  std::map<Shape, uint64_t> Terms; // from sorted atoms to a factor that is not 0, and wraps
};

} // namespace axlec
