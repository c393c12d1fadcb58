#include "UsualLayouts.h"

using namespace llvm;

namespace axlec {
namespace {

/// Wider gaps than this hold nothing worth loading together.
constexpr int64_t MostBytesApart = 256;

} // namespace

void guessLayouts(Stage &S, const Trials &Tried) {
  const auto &[First, Second] = Tried;
  const size_t Fastest = S.Axis == AllAxes ? S.Extents.size() - 1 : S.Axis;
  // Offsets that change alike from trial to trial are a constant apart.
  std::map<std::tuple<uint32_t, bool, Shape, uint64_t>, std::multimap<int64_t, uint32_t>> Near;
  for (auto [Index, O] : enumerate(S.Operands)) {
    O.Usual.Leader = Index;
    O.Usual.IsAffine = all_of(O.Quotients, [&](const Quotient &Q) { return First[Q.Factor] == 0; });
    if (!O.IsVector || First[O.Strides[Fastest]] != Second[O.Strides[Fastest]])
      continue;
    const int64_t Pitch = First[O.Strides[Fastest]];
    if (Pitch == 0 || AbsoluteValue(Pitch) > uint64_t(MostBytesApart / O.ElementBytes))
      continue;
    const uint64_t Change = uint64_t(First[O.Offset]) - uint64_t(Second[O.Offset]);
    const bool CanShare = has_single_bit(O.ElementBytes) && O.ElementBytes <= 8 && !O.IsGathered &&
                          O.Usual.IsAffine && Change * O.ElementBytes % 16 == 0;
    if (CanShare)
      Near[{O.Buffer, O.IsWritten, O.Strides, Change}].emplace(First[O.Offset], Index);
    if (CanShare || Pitch == 1)
      O.Usual.Pitch = Pitch;
  }

  for (const auto &ByOffset : make_second_range(Near)) {
    Operand *Last = nullptr;
    for (const auto &[Offset, Index] : ByOffset) {
      Operand &O = S.Operands[Index];
      const int64_t Vector = 16 / O.ElementBytes;
      const uint64_t Gap = Last ? uint64_t(Offset) - uint64_t(First[Last->Offset]) : UINT64_MAX;
      O.Usual.Place = Offset & (Vector - 1);
      if (Gap <= std::max<uint64_t>(Vector, AbsoluteValue(*O.Usual.Pitch))) {
        O.Usual.Leader = Last->Usual.Leader;
        O.Usual.Place = Last->Usual.Place + Gap;
        O.Usual.IsAlone = Last->Usual.IsAlone = false;
      }
      Last = &O;
    }
  }
}

} // namespace axlec
