#include "Compact.h"

#include "llvm/ADT/SmallSet.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace axlec {

static bool runsInLaneOrder(const Stage &S, const Node &N) {
  return N.Kind == NodeKind::Compact && !waitsForScan(S, N);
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

namespace {

/// Where the elements go that a warp selects. All its lanes make this together.
struct Destination {
  Destination(StageCode &Code, NodeId Id, Frame &Shared, unsigned Rows, CountsBefore Before)
      : N(Code.S.Nodes[Id]), M(Code.M),
        Start(M.wrap(M.shuffleFrom({Before(N.Operands[IndexOperand])}, M.i32(0)).front())),
        Stride(M.wrap(Code.evaluate(N.Operands[StrideOperand], Shared))),
        Room(clampedCount(M.wrap(Code.evaluate(N.Operands[LengthOperand], Shared)) - Start,
                          Rows * WarpSize)),
        First(M.CreateGEP(N.Type, Code.addressOf(Id, Shared), {Start * Stride})) {}

  /// A plain one is dense, and has room for all.
  void store(Int IsSelected, Int Place, Value *Element, bool IsPlain = false) const {
    M.when(IsPlain ? IsSelected : IsSelected & (Place < Room), [&] {
      M.CreateStore(Element, M.CreateGEP(N.Type, First, {IsPlain ? Place.wide() : Place * Stride}));
    });
  }

  const Node &N;
  Machine &M;
  const Int Start, Stride, Room;
  Value *First;
};

} // namespace

static Int countBeforeLane(Machine &M, Int Selected) {
  return M.countBits(Selected & ((M.i32(1) << M.lane()) - 1));
}

static void compactPart(StageCode &Code, ParkedTile &Parked, unsigned Rows, Frame &Shared,
                        NodeId Id, CountsBefore Counts) {
  Machine &M = Code.M;
  const Node &N = Code.S.Nodes[Id];
  const NodeIds Inputs = inputsOf(Code.S, Id);
  Code.hoist(Inputs, Shared);
  const Destination To(Code, Id, Shared, Rows, Counts);

  // Returns how many the warp has selected so far. A plain part is also whole.
  auto WriteRow = [&](Int Row, Int Written, bool IsPlain) {
    const Values Own = M.update(IsPlain ? M.truth(true) : Parked.existsAcross(Row),
                                {Constant::getNullValue(N.Type), M.getInt8(0)}, [&] {
                                  Frame F = Parked.readAcross(Inputs, Shared, Row);
                                  return Values{Code.evaluate(N.Operands[ValueOperand], F),
                                                Code.evaluate(N.Operands[MaskOperand], F)};
                                });
    const Int IsSelected = M.wrap(Own[1]) != 0, Selected = M.ballot(IsSelected);
    To.store(IsSelected, Written + countBeforeLane(M, Selected), Own[0], IsPlain);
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
      Parked.isWarpWhole() & (To.Stride == 1) & (To.Room == Rows * WarpSize),
      [&] { return WriteRows(Unrolled, true); }, [&] { return WriteRows(1, false); });
}

void compactInLaneOrder(StageCode &Code, ParkedTile &Parked, unsigned Rows, Frame &Shared,
                        CountsBefore Counts) {
  for (NodeId Id : selectNodes(Code.S, [&](const Node &N) { return runsInLaneOrder(Code.S, N); })) {
    compactPart(Code, Parked, Rows, Shared, Id, Counts);
    Code.M.syncWarp();
  }
}

WaitingCompacts::WaitingCompacts(StageCode &Code, ParkedTile &Parked, unsigned Items)
    : Code(Code), M(Code.M), Parked(Parked), Items(Items) {
  for (NodeId Id : Parked.waitingCompacts())
    ByMask[Code.S.Nodes[Id].Operands[MaskOperand]].push_back(Id);
}

Values WaitingCompacts::unmarked() const {
  return Values(ByMask.size(), Items > WarpSize ? M.i64(0) : M.i32(0));
}

Values WaitingCompacts::mark(ArrayRef<Value *> Marks, MutableArrayRef<Frame> Vector, Int Item) {
  Values Next;
  for (auto [Mask, Old] : zip_equal(make_first_range(ByMask), Marks)) {
    Int Bits = M.wrap(Old).like(0);
    for (auto [Lane, F] : enumerate(Vector))
      Bits = Bits | select(M.wrap(Code.evaluate(Mask, F)) != 0, Bits.like(1 << Lane), Bits.like(0));
    Next.push_back(M.wrap(Old) | Bits << Item);
  }
  return Next;
}

void WaitingCompacts::finish(ArrayRef<Value *> Marks, Frame &Shared, CountsBefore Counts) {
  for (auto [Compacts, Own] : zip_equal(make_second_range(ByMask), Marks))
    finishMask(Compacts, M.wrap(Own), Shared, Counts);
}

void WaitingCompacts::finishMask(const NodeIds &Compacts, Int Marks, Frame &Shared,
                                 CountsBefore Counts) {
  SmallVector<Destination, 2> Targets;
  for (NodeId Id : Compacts)
    Targets.emplace_back(Code, Id, Shared, Items, Counts);
  // The first of the lanes whose runs make up a row gathers their marks.
  for (unsigned Lanes = 1; Lanes * Items < WarpSize; Lanes *= 2)
    Marks = Marks | M.wrap(M.shuffleDown({Marks}, M.i32(Lanes)).front()) << Lanes * Items;
  const Int Leads = M.lane() * Items % WarpSize == 0;
  M.repeat(
      {M.ballot(Leads & (Marks != 0)), M.i32(0)},
      [&](const Values &State) { return M.wrap(State[0]) != 0; },
      [&](const Values &State) {
        const Int Pending = M.wrap(State[0]), Others = Pending & (Pending - 1);
        const Int Leader = M.countBits((Pending ^ Others) - 1);
        const Int Theirs = M.wrap(M.shuffleFrom({Marks}, Leader).front());
        Int Written = M.wrap(State[1]);
        for (unsigned Row = 0; Row < Items; Row += WarpSize) {
          const Int Selected = (Theirs >> Row).narrow();
          const Int Place = Written + countBeforeLane(M, Selected);
          M.when(((Selected >> M.lane()) & 1) != 0, [&] {
            for (auto [Id, To] : zip_equal(Compacts, Targets))
              To.store(M.truth(true), Place, Parked.candidate(Id, Leader * Items + Row + M.lane()));
          });
          Written = Written + M.countBits(Selected);
        }
        return Values{Others, Written};
      });
}

} // namespace axlec
