#include "Alternatives.h"

using namespace llvm;

namespace axlec {

void addAlternative(Plan &Whole, Plan Other) {
  format::Image &Outline = Whole.Outline;
  const SizeId Shift = Outline.Sizes.size();
  auto Move = [&](SizeId &Id) { Id += Id > SizeTable::One ? Shift : 0; };
  for (format::Size Step : Other.Outline.Sizes) {
    for (int64_t *Operand : {&Step.A, &Step.B, &Step.C})
      *Operand += Step.isLeaf() ? 0 : Shift;
    Outline.Sizes.push_back(Step);
  }

  std::vector<uint32_t> Moved;
  for (format::Buffer &B : Other.Outline.Buffers) {
    const auto Same = find_if(Outline.Buffers, [&](const format::Buffer &Known) {
      return B.Kind != format::BufferKind::Temporary && Known.Kind == B.Kind &&
             Known.Index == B.Index;
    });
    Moved.push_back(Same - Outline.Buffers.begin());
    if (Same != Outline.Buffers.end())
      continue;
    for_each(B.Extents, Move);
    B.FirstStage += Whole.Stages.size();
    B.LastStage += Whole.Stages.size();
    Outline.Buffers.push_back(std::move(B));
  }

  for (Stage &S : Other.Stages) {
    S.forEachSize(Move);
    for (Operand &O : S.Operands)
      O.Buffer = O.isInMemory() ? Moved[O.Buffer] : O.Buffer;
    Whole.Stages.push_back(std::move(S));
  }
  erase_if(Outline.SafeAliases, [&](const format::SafeAlias &Own) {
    return none_of(Other.Outline.SafeAliases, [&](const format::SafeAlias &Theirs) {
      return Own.In == Theirs.In && Own.Out == Theirs.Out;
    });
  });
}

} // namespace axlec
