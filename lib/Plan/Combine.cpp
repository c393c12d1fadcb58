#include "Combine.h"

using namespace llvm;

namespace axlec {

/// Of the buffers from `Shared` on, the two have all but the temporaries in common.
static void append(Plan &Whole, Plan &Other, size_t Shared) {
  format::Image &Outline = Whole.Outline;
  const SizeId Shift = Outline.Sizes.size();
  auto Move = [&](SizeId &Id) { Id += Id > SizeTable::One ? Shift : 0; };
  for (format::Size Step : Other.Outline.Sizes) {
    for (int64_t *Operand : {&Step.A, &Step.B, &Step.C})
      *Operand += Step.isLeaf() ? 0 : Shift;
    Step.A += Step.Op == SizeOp::OfPiece   ? Whole.Stages.size()
              : Step.Op == SizeOp::OfShard ? Shared
                                           : 0;
    Outline.Sizes.push_back(Step);
  }

  std::vector<uint32_t> Moved;
  for (format::Buffer &B : Other.Outline.Buffers) {
    const auto Same =
        find_if(drop_begin(Outline.Buffers, Shared), [&](const format::Buffer &Known) {
          return B.Kind != format::BufferKind::Temporary && B.Kind != format::BufferKind::Window &&
                 Known.Kind == B.Kind && Known.Index == B.Index;
        });
    Moved.push_back(Same - Outline.Buffers.begin());
    if (Same != Outline.Buffers.end())
      continue;
    for_each(B.Extents, Move);
    Move(B.WholeRows);
    B.Index = B.Kind == format::BufferKind::Window ? Moved[B.Index] : B.Index;
    B.FirstStage += Whole.Stages.size();
    B.LastStage += Whole.Stages.size();
    Outline.Buffers.push_back(std::move(B));
  }

  if (!Outline.Blocks.empty())
    for (format::Check &C : Other.Outline.Checks) {
      Move(C.Holds);
      for_each(concat<SizeId>(C.First, C.Second), Move);
      Outline.Checks.push_back(std::move(C));
    }

  for (format::Split &Each : Other.Outline.Splits) {
    format::Split::forEachSize(Each, Move);
    for (format::Window &W : Each.Windows)
      W.Buffer = Moved[W.Buffer];
    for (uint32_t &Buffer : Each.Collected)
      Buffer = Moved[Buffer];
    Outline.Splits.push_back(std::move(Each));
  }

  for (Stage &S : Other.Stages) {
    S.forEachSize(Move);
    for (Operand &O : S.Operands)
      O.Buffer = O.isInMemory() ? Moved[O.Buffer] : O.Buffer;
    Whole.Stages.push_back(std::move(S));
  }
}

void addAlternative(Plan &Whole, Plan Other) {
  append(Whole, Other, 0);
  erase_if(Whole.Outline.SafeAliases, [&](const format::SafeAlias &Own) {
    return none_of(Other.Outline.SafeAliases, [&](const format::SafeAlias &Theirs) {
      return Own.In == Theirs.In && Own.Out == Theirs.Out;
    });
  });
}

/// Ends a block with all that has been added since the one before.
static void endBlock(Plan &Whole) {
  format::Image &Outline = Whole.Outline;
  const format::Block Last = Outline.Blocks.empty() ? format::Block{} : Outline.Blocks.back();
  auto Since = [](format::Range Before, const auto &List) {
    return format::Range{Before.End, uint32_t(List.size())};
  };
  Outline.Blocks.push_back({Since(Last.Sizes, Outline.Sizes), Since(Last.Checks, Outline.Checks),
                            Since(Last.Buffers, Outline.Buffers),
                            Since(Last.Stages, Whole.Stages)});
}

void addSteps(Plan &Whole, const Kernel &K) {
  format::Image &Outline = Whole.Outline;
  const ArrayRef Variables = ArrayRef(K.Parameters).take_back(K.Variables);
  Outline.Variables = Variables;
  Outline.Parameters.resize(K.Parameters.size() - K.Variables);
  Outline.Steps = K.Steps;
  endBlock(Whole);
  format::forEachStep(K.Steps, [&](const format::Step &S) {
    if (S.Kind == format::StepKind::Fetch)
      Whole.Remarks.push_back({true,
                               {S.Where.File, S.Where.Line, 1},
                               "the launch waits here for an extent or a bound that comes from the "
                               "data, and so cannot be captured"});
  });
}

void addBlock(Plan &Whole, Plan Block) {
  for (Remark &R : Block.Remarks) {
    R.Stage += Whole.Stages.size();
    Whole.Remarks.push_back(std::move(R));
  }
  append(Whole, Block, Whole.Outline.Buffers.size());
  endBlock(Whole);
}

void guardStages(Plan &Whole) {
  format::forEachStep(Whole.Outline.Steps, [&](const format::Step &Outer) {
    if (!Outer.IsOnDevice)
      return;
    format::forEachStep(Outer.Body, [&](const format::Step &S) {
      if (S.Kind == format::StepKind::Run)
        for (const uint32_t Index : Whole.Outline.Blocks[S.Subject].Stages.numbers())
          Whole.Stages[Index].IsGuarded = true;
    });
  });
}

} // namespace axlec
