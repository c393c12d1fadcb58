#include "Compact.h"

#include "llvm/ADT/SmallSet.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace axlec {

static bool runsInLaneOrder(const Stage &S, const Node &N) {
  return N.Kind == NodeKind::Compact && none_of(S.Nodes, [&](const Node &Other) {
           return Other.Kind == NodeKind::Compact &&
                  Other.Operands[MaskOperand] == N.Operands[MaskOperand] &&
                  S.Nodes[Other.Operands[ValueOperand]].Depth > 0;
         });
}

NodeIds effectsInThreadOrder(const Stage &S) {
  NodeIds Effects = effectsOf(S, true);
  erase_if(Effects, [&](NodeId Id) { return runsInLaneOrder(S, S.Nodes[Id]); });
  return Effects;
}

static Value *resultOf(const Function *F) {
  const auto *Return = F && F->size() == 1 ? dyn_cast<ReturnInst>(&F->front().back()) : nullptr;
  return Return ? Return->getReturnValue() : nullptr;
}

std::optional<NodeId> scanOfSameCount(const Stage &S, NodeId Reduction) {
  using namespace PatternMatch;
  const Node &Sum = S.Nodes[Reduction], &Term = S.Nodes[Sum.Operands.front()];
  Value *Added = resultOf(Sum.Function), *Flag = resultOf(Term.Function);
  if (!Added || !Flag || Term.Kind != NodeKind::Call || Term.Operands.size() != 1 ||
      !match(Added,
             m_c_Add(m_Specific(Sum.Function->getArg(0)), m_Specific(Sum.Function->getArg(1)))) ||
      !match(Flag, m_ZExt(m_SpecificICmp(CmpInst::ICMP_NE, m_Specific(Term.Function->getArg(0)),
                                         m_Zero()))))
    return std::nullopt;
  for (auto [Id, N] : enumerate(S.Nodes))
    if (N.Kind == NodeKind::Scan && N.Type == Sum.Type && !N.Function &&
        S.Nodes[N.Operands.front()].Operands == Term.Operands)
      return Id;
  return std::nullopt;
}

/// Whether the stage's single results may be written while other blocks are still at work, because
/// nothing else in it touches that memory.
static bool mayFinishEarly(const Stage &S) {
  SmallSet<uint32_t, 8> Written;
  return !S.EndsByOverwriting && all_of(S.Operands, [&](const Operand &O) {
    return !O.IsWritten || Written.insert(O.Buffer).second;
  });
}

bool scansCountFor(const Stage &S, const NodeIds &Reductions) {
  return !Reductions.empty() && mayFinishEarly(S) &&
         all_of(Reductions, [&](NodeId Id) { return scanOfSameCount(S, Id); });
}

/// `Start` elements come before those of the warp.
static void compactPart(StageCode &Code, ParkedTile &Parked, unsigned Rows, Frame &Shared,
                        NodeId Id, Int Start) {
  Machine &M = Code.M;
  const Node &N = Code.S.Nodes[Id];
  const NodeIds Inputs = inputsOf(Code.S, Id);
  Code.hoist(Inputs, Shared);
  auto Uniform = [&](size_t I) { return M.wrap(Code.evaluate(N.Operands[I], Shared)); };
  const Int Stride = Uniform(StrideOperand), LanesBefore = (M.i32(1) << M.lane()) - 1;
  const Int Room = clampedCount(Uniform(LengthOperand) - Start, Rows * WarpSize);
  Value *Target = M.CreateGEP(N.Type, Code.addressOf(Id, Shared), {Start * Stride});

  // Returns how many the warp has selected so far. A plain part is whole, and has a dense target
  // with room for all of it.
  auto WriteRow = [&](Int Row, Int Written, bool IsPlain) {
    const Values Own = M.update(IsPlain ? M.truth(true) : Parked.existsAcross(Row),
                                {Constant::getNullValue(N.Type), M.getInt8(0)}, [&] {
                                  Frame F = Parked.readAcross(Inputs, Shared, Row);
                                  return Values{Code.evaluate(N.Operands[ValueOperand], F),
                                                Code.evaluate(N.Operands[MaskOperand], F)};
                                });
    const Int IsSelected = M.wrap(Own[1]) != 0, Selected = M.ballot(IsSelected);
    const Int Place = Written + M.countBits(Selected & LanesBefore);
    M.when(IsPlain ? IsSelected : IsSelected & (Place < Room), [&] {
      M.CreateStore(Own[0], M.CreateGEP(N.Type, Target, {IsPlain ? Place.wide() : Place * Stride}));
    });
    return Written + M.countBits(Selected);
  };
  auto WriteRows = [&](unsigned Unrolled, bool IsPlain) {
    return M.loop(M.i32(0), M.i32(Rows / Unrolled), M.i32(1), {M.i32(0)},
                  [&](Int Batch, const Values &Before) {
                    Int Written = M.wrap(Before[0]);
                    for (unsigned Row = 0; Row < Unrolled; ++Row)
                      Written = WriteRow(Batch * Unrolled + Row, Written, IsPlain);
                    return Values{Written};
                  });
  };
  constexpr unsigned MostUnrolledCost = 1024, MostUnrolledRows = 8; // more costs registers
  const unsigned Unrolled = bit_floor(
      std::clamp(MostUnrolledCost / elementCost(Code.S), 1u, std::min(Rows, MostUnrolledRows)));
  M.choose(
      Parked.isWarpWhole() & (Stride == 1) & (Room == Rows * WarpSize),
      [&] { return WriteRows(Unrolled, true); }, [&] { return WriteRows(1, false); });
}

void compactInLaneOrder(StageCode &Code, ParkedTile &Parked, unsigned Rows, Frame &Shared,
                        function_ref<Int(NodeId)> CountBefore) {
  Machine &M = Code.M;
  for (NodeId Id : selectNodes(Code.S, [&](const Node &N) { return runsInLaneOrder(Code.S, N); })) {
    const Int Before = CountBefore(Code.S.Nodes[Id].Operands[IndexOperand]);
    compactPart(Code, Parked, Rows, Shared, Id, M.wrap(M.shuffleFrom({Before}, M.i32(0)).front()));
    M.syncWarp();
  }
}

} // namespace axlec
