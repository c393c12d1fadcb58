// An n-body step folds the pairs' differences along the axis of coordinates, and then broadcasts
// the result along that axis again. Storing it takes n * n elements, and computing it again for
// each coordinate is right only if they are few. So the launch decides.
#include "IR/Limits.h"
#include "Passes.h"

using namespace llvm;

namespace axlec {

static std::optional<SizeId> extentOfCoordinates(const Kernel &K) {
  std::vector<bool> Repeats(K.Ops.size());                 // all its arrays are broadcast
  std::vector<std::optional<SizeId>> Folded(K.Ops.size()); // it follows from a fold of such
  for (auto [Id, O] : enumerate(K.Ops)) {
    if (O.Kind == OpKind::View) {
      Folded[Id] = Folded[O.Operands[0]];
      for (auto [Axis, Extent] : enumerate(O.Extents))
        if (Extent != SizeTable::One && !dependsOn(O.Map, Axis)) {
          if (Folded[Id] == Extent)
            return Extent;
          Repeats[Id] = true;
        }
    } else if (O.Kind == OpKind::Map) {
      Repeats[Id] = all_of(O.Operands, [&](ValueId V) { return K[V].rank() == 0 || Repeats[V]; });
      for (ValueId Operand : O.Operands)
        Folded[Id] = Folded[Id] ? Folded[Id] : Folded[Operand];
    } else if (O.Kind == OpKind::Reduce && O.rank() >= 2 && O.Axis != AllAxes &&
               O.Factors == factors::none && Repeats[O.Operands[0]]) {
      if (const SizeId Extent = K[O.Operands[0]].Extents[O.Axis]; !K.Sizes.asConstant(Extent))
        Folded[Id] = Extent;
    }
  }
  return std::nullopt;
}

void specialise(Kernel &K) {
  constexpr int64_t Fewest = 2, Most = 4; // coordinates, for which there is a copy each
  constexpr size_t MostOperations = 400;
  const std::optional<SizeId> Extent = extentOfCoordinates(K);
  if (!Extent || K.Ops.size() > MostOperations || !K.Specialised.empty())
    return;

  SizeTable &Sizes = K.Sizes;
  auto Exceeds = [&](int64_t Bound) {
    return Sizes.apply(SizeOp::SLess, Sizes.constant(Bound), *Extent);
  };
  const SizeId IsLong = Exceeds(limits::ShortAxis);
  SizeId IsTaken = IsLong;
  std::vector<Kernel> Copies;
  for (int64_t Number : seq_inclusive(Fewest, Most)) {
    const SizeId IsThat = Sizes.apply(SizeOp::Equal, *Extent, Sizes.constant(Number));
    IsTaken = Sizes.apply(SizeOp::Or, IsTaken, IsThat);
    Kernel &Exact = Copies.emplace_back(K);
    Exact.Symbol += formatv("_of{0}", Number);
    Exact.Runs = IsThat;
    Exact.Checks.push_back({format::Fault::requirement, IsThat, {}, {}, {}});
    unifyExtents(Exact);
    simplify(Exact);
  }
  const SizeId IsLeft = Sizes.apply(SizeOp::Equal, IsTaken, SizeTable::Zero);
  Kernel &Short = Copies.emplace_back(K);
  Short.Symbol += "_of_few";
  Short.Runs = IsLeft;
  Short.ShortExtent = Extent;
  K.Runs = IsLong;
  K.Specialised = std::move(Copies);
}

} // namespace axlec
