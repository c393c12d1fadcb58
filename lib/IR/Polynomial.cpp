#include "Polynomial.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace axlec {

Polynomial::Polynomial(int64_t Number) { add({}, Number); }

Polynomial::Polynomial(SizeTable &Sizes, SizeId Id) {
  unsigned Budget = 256; // past it, the rest counts as atoms
  *this = expand(Sizes, Id, Budget);
}

Polynomial Polynomial::expand(SizeTable &Sizes, SizeId Id, unsigned &Budget) {
  constexpr size_t MostTerms = 64;
  const format::Size Step = Sizes[Id];
  if (Step.Op == SizeOp::Constant)
    return Polynomial(Step.A);
  const bool Scales =
      Step.Op == SizeOp::Shl && uint64_t(Sizes.asConstant(Step.B).value_or(-1)) < 31;
  if (Budget > 0 && (Scales || is_contained({SizeOp::Add, SizeOp::Sub, SizeOp::Mul}, Step.Op))) {
    --Budget;
    const Polynomial A = expand(Sizes, Step.A, Budget);
    const Polynomial B =
        Scales ? Polynomial(int64_t{1} << Sizes[Step.B].A) : expand(Sizes, Step.B, Budget);
    if (A.Terms.size() * B.Terms.size() <= MostTerms)
      return Step.Op == SizeOp::Add ? A + B : Step.Op == SizeOp::Sub ? A - B : A * B;
  }
  // A slice's length, max(extent, dropped) - dropped, is what others are multiples of.
  const int64_t Dropped =
      Step.Op == SizeOp::SMax ? std::max<int64_t>(Sizes.asConstant(Step.B).value_or(0), 0) : 0;
  Polynomial Atom(Dropped);
  Atom.add({Sizes.add(Id, Sizes.constant(-Dropped))}, 1);
  return Atom;
}

void Polynomial::add(const Shape &Atoms, uint64_t Factor) {
  Terms[Atoms] += Factor;
  if (Terms[Atoms] == 0)
    Terms.erase(Atoms);
}

SizeId Polynomial::toSize(SizeTable &Sizes) const {
  SizeId Sum = SizeTable::Zero;
  for (const auto &[Atoms, Factor] : Terms)
    Sum = Sizes.add(Sum, Sizes.mul(Sizes.product(Atoms), Sizes.constant(Factor)));
  return Sum;
}

bool Polynomial::isNonNegative(function_ref<bool(SizeId)> IsAtomNonNegative) const {
  return all_of(Terms, [&](const auto &Term) {
    return int64_t(Term.second) > 0 && all_of(Term.first, IsAtomNonNegative);
  });
}

bool Polynomial::contains(SizeId Atom) const {
  return any_of(Terms, [&](const auto &Term) { return is_contained(Term.first, Atom); });
}

Polynomial operator+(Polynomial A, const Polynomial &B) {
  for (const auto &[Atoms, Factor] : B.Terms)
    A.add(Atoms, Factor);
  return A;
}

Polynomial operator*(const Polynomial &A, const Polynomial &B) {
  Polynomial Product;
  for (const auto &[Left, LeftFactor] : A.Terms)
    for (const auto &[Right, RightFactor] : B.Terms) {
      Shape Atoms;
      std::ranges::merge(Left, Right, std::back_inserter(Atoms));
      Product.add(Atoms, LeftFactor * RightFactor);
    }
  return Product;
}

std::pair<Polynomial, Polynomial> Polynomial::dividedBy(const Polynomial &Divisor) const {
  if (Divisor.Terms.size() != 1 || int64_t(Divisor.Terms.begin()->second) <= 0)
    return {{}, *this};
  const auto &[Needed, Unit] = *Divisor.Terms.begin();
  Polynomial Quotient;
  for (const auto &[Atoms, Factor] : Terms) {
    const bool Divides = int64_t(Factor) % int64_t(Unit) == 0;
    if (!std::ranges::includes(Atoms, Needed) || !(Divides || Atoms.empty()))
      continue;
    Shape Others;
    std::ranges::set_difference(Atoms, Needed, std::back_inserter(Others));
    Quotient.add(Others, int64_t(Factor) / int64_t(Unit));
  }
  return {Quotient, *this - Quotient * Divisor};
}

} // namespace axlec
