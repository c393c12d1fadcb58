#include "Trial.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace axlec {

Trial::Trial(const SizeTable &Sizes, const std::vector<format::Buffer> &Buffers, int64_t Seed)
    : Sizes(Sizes), Buffers(Buffers), Seed(Seed), Values(Sizes.size()) {
  // No extent depends on a stride, so the second round has them right.
  for ([[maybe_unused]] int Round : {0, 1})
    for (SizeId Id : seq(Sizes.size()))
      Values[Id] = evaluate(Id);
}

int64_t Trial::operator[](SizeId Id) const {
  while (Values.size() <= Id)
    Values.push_back(evaluate(Values.size()));
  return Values[Id];
}

double Trial::product(const Shape &Extents) const {
  double Count = 1;
  for (SizeId Extent : Extents)
    Count *= double((*this)[Extent]);
  return Count;
}

int64_t Trial::evaluate(SizeId Id) const {
  const auto &[Op, A, B, C] = Sizes[Id];
  auto Arbitrary = [&] { return 192 * Seed * (3 + (A * 7 + B * Seed) % 31); };
  // A rank's share looks like the start of a large array.
  if (Op == SizeOp::OfPiece || Op == SizeOp::OfShard)
    return B == int64_t(format::PieceFact::Count) ? 16 * Arbitrary() : 0;
  return Op == SizeOp::Constant   ? A
         : Op == SizeOp::Stride   ? strideOf(A, B)
         : Op == SizeOp::Extent   ? 16 * Arbitrary()
         : Op == SizeOp::Argument ? Arbitrary() / 3
                                  : format::applySizeOp(Op, Values[A], Values[B], Values[C]);
}

int64_t Trial::strideOf(int64_t Parameter, int64_t Axis) const {
  uint64_t Stride = 1;
  for (const format::Buffer &B : Buffers)
    if (B.Kind == format::BufferKind::Parameter && B.Index == Parameter)
      for (SizeId Extent : drop_begin(B.Extents, Axis + 1))
        Stride *= Values[Extent];
  return Stride;
}

} // namespace axlec
