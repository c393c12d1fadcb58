// Each question is whether a sum of strides times bounded indices can reach a distance. That is
// hard in general, but strides that nest leave one or two candidates for each index.

#include "Overlap.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace axle::runtime {
namespace {

__extension__ using Wide = __int128;

/// The x with `A * x == 1` modulo \p Modulus, to which \p A is coprime.
index_t modularInverse(index_t A, index_t Modulus) {
  index_t Remainder = Modulus, Next = A % Modulus, X = 0, NextX = 1;
  while (Next != 0) {
    const index_t Quotient = Remainder / Next;
    Remainder = std::exchange(Next, Remainder - Quotient * Next);
    X = std::exchange(NextX, X - Quotient * NextX);
  }
  return X < 0 ? X + Modulus : X;
}

/// The sums of `Step * x` over some terms, with each x from 0 to its `Bound`.
class Sums {
public:
  /// \p Step is not negative.
  void add(index_t Step, index_t Bound) {
    if (Step == 0 || Bound == 0)
      return;
    // A term that fills the gaps of a coarser one joins it, and may then join others.
    for (int I = 0; I < Count; ++I) {
      const Term Old = Terms[I], New{Step, Bound};
      const auto &[Fine, Coarse] = Old.Step < Step ? std::pair(Old, New) : std::pair(New, Old);
      const index_t Ratio = Coarse.Step / Fine.Step;
      if (Coarse.Step % Fine.Step == 0 && Fine.Bound >= Ratio - 1) {
        std::copy(Terms.begin() + I + 1, Terms.begin() + Count, Terms.begin() + I);
        --Count;
        return add(Fine.Step, Fine.Bound + Ratio * Coarse.Bound);
      }
    }
    int At = Count++;
    for (; At > 0 && Terms[At - 1].Step > Step; --At)
      Terms[At] = Terms[At - 1];
    Terms[At] = {Step, Bound};
  }

  /// Whether a sum lies between the two, both included.
  bool reach(index_t Low, index_t High) {
    if (Count == 0)
      return Low <= 0 && 0 <= High;
    for (int I = 0; I < Count; ++I) {
      Divisor[I + 1] = std::gcd(Divisor[I], Terms[I].Step);
      Largest[I + 1] = Largest[I] + Terms[I].Step * Terms[I].Bound;
    }
    const index_t Unit = Divisor[Count];
    for (index_t Goal = High - High % Unit; Goal >= std::max<index_t>(Low, 0); Goal -= Unit)
      if (canMake(Goal, Count))
        return true;
    return false;
  }

private:
  struct Term {
    index_t Step, Bound;
  };

  /// Whether the \p N finest terms can add up to \p Goal, which is a multiple of their divisor.
  bool canMake(index_t Goal, int N) const {
    if (N == 1 || Goal > Largest[N])
      return Goal <= Largest[N];
    const auto [Step, Bound] = Terms[N - 1];
    // What is left must be within the finer terms' reach, and a multiple of their divisor.
    const index_t Low = (std::max<index_t>(Goal - Largest[N - 1], 0) + Step - 1) / Step;
    const index_t High = std::min(Bound, Goal / Step);
    const index_t Period = Divisor[N - 1] / Divisor[N];
    const auto Residue = static_cast<index_t>(Wide{Goal / Divisor[N]} *
                                              modularInverse(Step / Divisor[N], Period) % Period);
    for (index_t X = Low + ((Residue - Low) % Period + Period) % Period; X <= High; X += Period)
      if (canMake(Goal - X * Step, N - 1))
        return true;
    return false;
  }

  static constexpr int Capacity = 2 * detail::max_rank;
  std::array<Term, Capacity> Terms{}; // by ascending step
  /// Of the first N terms.
  std::array<index_t, Capacity + 1> Divisor{}, Largest{};
  int Count = 0;
};

/// The usual case: each stride steps over all that the shorter ones reach.
bool stridesNest(const region &R) {
  for (int Axis = 0; Axis < R.rank; ++Axis) {
    const index_t Stride = std::abs(R.strides[Axis]);
    index_t Reach = 0;
    for (int Other = 0; Other < R.rank; ++Other)
      if (Other != Axis && std::abs(R.strides[Other]) <= Stride)
        Reach += std::abs(R.strides[Other]) * (R.extents[Other] - 1);
    if (R.extents[Axis] > 1 && Stride <= Reach)
      return false;
  }
  return true;
}

} // namespace

bool overlap(const region &A, const region &B) {
  const ByteRange InA = rangeOf(A), InB = rangeOf(B);
  if (std::max(InA.Begin, InB.Begin) >= std::min(InA.End, InB.End))
    return false;
  if (A.data == B.data)
    return true;

  // A walks up from its lowest byte and B down from its highest, until they are within an element.
  Sums Walks;
  for (const region *R : {&A, &B})
    for (int Axis = 0; Axis < R->rank; ++Axis)
      Walks.add(std::abs(R->strides[Axis]) * R->element_size, R->extents[Axis] - 1);
  const auto Distance = static_cast<index_t>(InB.End - 1 - InA.Begin);
  return Walks.reach(Distance - (A.element_size - 1) - (B.element_size - 1), Distance);
}

bool overlapsItself(const region &R) {
  if (R.size() == 0 || stridesNest(R))
    return false;

  // Two indices first differ at some axis, there by 1 or more, and at later axes by anything.
  for (int First = 0; First < R.rank; ++First) {
    if (R.extents[First] == 1)
      continue;
    Sums Differences;
    Differences.add(std::abs(R.strides[First]), R.extents[First] - 2);
    index_t Goal = -std::abs(R.strides[First]);
    for (int Axis = First + 1; Axis < R.rank; ++Axis) {
      Differences.add(std::abs(R.strides[Axis]), 2 * (R.extents[Axis] - 1));
      Goal += std::abs(R.strides[Axis]) * (R.extents[Axis] - 1);
    }
    if (Goal >= 0 && Differences.reach(Goal, Goal))
      return true;
  }
  return false;
}

bool areIdentical(const region &A, const region &B) {
  if (A.data != B.data || A.element_size != B.element_size || A.rank != B.rank)
    return false;
  for (int Axis = 0; Axis < A.rank; ++Axis)
    if (A.extents[Axis] != B.extents[Axis] ||
        (A.extents[Axis] > 1 && A.strides[Axis] != B.strides[Axis]))
      return false;
  return true;
}

} // namespace axle::runtime
