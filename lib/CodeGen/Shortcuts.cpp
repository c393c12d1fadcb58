// Work that costs less for a vector of elements than for each of them, with the same bits.
#include "CodeGen/Scalars/LineTable.h"
#include "ElementCode.h"
#include "IR/IndexFunctions.h"
#include "Packing.h"

#include <cmath>

using namespace llvm;

namespace axlec {

/// The comparison of its two parameters that a function consists of.
static const ICmpInst *soleComparison(const Function &F) {
  const auto *Compares = dyn_cast<ICmpInst>(&F.front().front());
  return Compares && F.getInstructionCount() == 3 && isa<ZExtInst>(Compares->getNextNode()) &&
                 Compares->getNextNode()->hasOneUse() && F.arg_size() == 2 &&
                 !Compares->isUnsigned() && all_of(Compares->operands(), IsaPred<Argument>)
             ? Compares
             : nullptr;
}

bool ElementCode::isShiftedPosition(NodeId Id) const {
  const Node &N = S.Nodes[Id];
  return edgeRuleOf(N.Function) == beyond::fill && S.Nodes[N.Operands[0]].Kind == NodeKind::Index &&
         operandOf(N.Operands[0]).Quotients.empty();
}

ElementCode::Shortcut ElementCode::shortcutFor(const Node &N) const {
  if (N.Varies != Scope::Element)
    return Shortcut::None;
  auto IsSame = [&](NodeId Id) { return isSameInVector(Id); };
  if (Dense && (N.Kind == NodeKind::Load || N.Kind == NodeKind::Gather) &&
      all_of(N.Operands, IsSame)) {
    const Operand &O = S.Operands[N.Index];
    if (N.Kind == NodeKind::Gather)
      return O.Usual.Pitch == 1 ? Shortcut::Gather : Shortcut::None;
    return !O.IsVector && O.Quotients.empty() ? Shortcut::Share : Shortcut::None;
  }
  if (Dense && N.isMasked() && S.Operands[N.Index].Quotients.empty() &&
      all_of(drop_end(N.Operands), [&](NodeId Id) { return IsSame(Id) || isShiftedPosition(Id); }))
    return Shortcut::Shifted;
  if (N.Kind != NodeKind::Call)
    return Shortcut::None;
  if (all_of(N.Operands, IsSame))
    return Shortcut::Share;
  if (!FastMath && isJust(*N.Function, Instruction::FDiv) && IsSame(N.Operands[1]))
    return Shortcut::Divide;

  auto CountsAlongLine = [&](NodeId Id) {
    return S.Nodes[Id].Kind == NodeKind::Index && S.Nodes[Id].Varies == Scope::Element &&
           operandOf(Id).Quotients.empty() && operandOf(Id).Strides[S.Axis] == SizeTable::One;
  };
  if (Dense && S.Axis != AllAxes && soleComparison(*N.Function) &&
      any_of(N.Operands, CountsAlongLine) && any_of(N.Operands, IsSame))
    return Shortcut::Compare;
  return Shortcut::None;
}

void ElementCode::evaluateTogether(ArrayRef<NodeId> Wanted, MutableArrayRef<Frame> Vector) {
  if (Vector.size() == 1)
    return;
  std::set<NodeId> Needed;
  NodeIds Pending(Wanted);
  for (NodeId Id : Wanted)
    if (S.Nodes[Id].Kind == NodeKind::Reduce)
      Pending.push_back(S.Nodes[Id].Operands[0]);
  while (!Pending.empty())
    if (const NodeId Id = Pending.pop_back_val(); S.Nodes[Id].Varies == Scope::Element &&
                                                  !known(Id, Vector.front()) &&
                                                  Needed.insert(Id).second)
      append_range(Pending, S.Nodes[Id].Operands);

  for (NodeId Id : Needed) {
    const AtLine Line(M, S.Nodes[Id].Where);
    Values Results;
    switch (Shortcuts[Id]) {
    case Shortcut::None:
      break;
    case Shortcut::Share:
      Results.assign(Vector.size(), evaluate(Id, Vector.front()));
      break;
    case Shortcut::Gather:
      Results = gatherTogether(Id, Vector);
      break;
    case Shortcut::Shifted:
      Results = loadShifted(Id, Vector);
      break;
    case Shortcut::Divide:
      divideTogether(Id, Vector);
      break;
    case Shortcut::Compare:
      compareTogether(Id, Vector);
    }
    for (auto [F, Result] : zip(Vector, Results))
      F.Known[Id] = Result;
  }
}

Values ElementCode::gatherTogether(NodeId Id, MutableArrayRef<Frame> Vector) {
  Type *Element = S.Nodes[Id].Type;
  return M.update(isWanted(Id, Vector.front()),
                  Values(Vector.size(), Constant::getNullValue(Element)),
                  [&] { return fromUnits(M, loadLoosely(Id, Vector), Element, Vector.size()); });
}

/// A part of a joined array. Most vectors lie all inside it or all outside, and its elements are
/// evenly spaced.
Values ElementCode::loadShifted(NodeId Id, MutableArrayRef<Frame> Vector) {
  Type *Element = S.Nodes[Id].Type;
  const unsigned Width = Vector.size(), Bytes = operandOf(Id).ElementBytes;
  Int Any = M.truth(false), All = M.truth(true);
  for (Frame &F : Vector) {
    Any = Any | isWanted(Id, F);
    All = All & isWanted(Id, F);
  }
  Value *First = sourceOf(Id, Vector.front());
  const Int IsWhole =
      All & M.wrap(M.CreateICmpEQ(sourceOf(Id, Vector[1]), M.offset(First, Bytes))) &
      (M.wrap(M.CreatePtrToInt(First, M.getInt32Ty())) % vectorAlignment(Bytes, Width) == 0);
  const Values Units =
      M.update(Any, toUnits(M, Values(Width, Constant::getNullValue(Element))), [&] {
        return M.choose(
            IsWhole,
            [&] {
              return loadUnits(M, Element, Width, [&](unsigned At) { return M.offset(First, At); });
            },
            [&] {
              return toUnits(M,
                             Values(map_range(Vector, [&](Frame &F) { return compute(Id, F); })));
            });
      });
  return fromUnits(M, Units, Element, Width);
}

/// With a rounded reciprocal, one correction gives the rounded quotient, unless a step leaves the
/// normal numbers (Brisebarre, Muller and Raina, 2004). One test covers the whole vector.
void ElementCode::divideTogether(NodeId Id, MutableArrayRef<Frame> Vector) {
  const Node &N = S.Nodes[Id];
  const int MostExponent = N.Type->isFloatTy() ? 95 : 900, MostOfDivisor = 30;
  auto Power = [&](int Exponent) { return ConstantFP::get(N.Type, std::ldexp(1.0, Exponent)); };
  // As unsigned numbers these are in the order of the magnitudes, but with zero last.
  auto Rank = [&](Value *Real) {
    return (M.wrap(M.CreateBitCast(Real, M.getIntNTy(N.Type->getScalarSizeInBits()))) << 1) - 1;
  };

  Int IsPlain = M.truth(true);
  Value *Least = nullptr, *Largest = nullptr;
  DenseMap<Value *, Value *> Reciprocals;
  Values Quotients;
  for (Frame &F : Vector) {
    Value *Dividend = evaluate(N.Operands[0], F), *Divisor = evaluate(N.Operands[1], F);
    Value *&Reciprocal = Reciprocals[Divisor];
    if (!Reciprocal) {
      Reciprocal = M.CreateFDiv(Power(0), Divisor);
      IsPlain = IsPlain & M.wrap(M.CreateAnd(M.CreateFCmpOGE(Divisor, Power(-MostOfDivisor)),
                                             M.CreateFCmpOLE(Divisor, Power(MostOfDivisor))));
    }
    Value *Near = M.CreateFMul(Dividend, Reciprocal);
    Value *Excess = M.CreateFMA(Near, Divisor, M.CreateFNeg(Dividend));
    Quotients.push_back(M.CreateFMA(M.CreateFNeg(Excess), Reciprocal, Near));

    Value *Size = M.CreateUnaryIntrinsic(Intrinsic::fabs, Dividend);
    Largest = Largest ? M.CreateMaxNum(Largest, Size) : Size;
    Least =
        Least ? M.CreateBinaryIntrinsic(Intrinsic::umin, Least, Rank(Dividend)) : Rank(Dividend);
  }
  IsPlain = IsPlain & M.wrap(M.CreateICmpUGE(Least, Rank(Power(-MostExponent))));
  IsPlain = IsPlain & M.wrap(M.CreateFCmpOLE(Largest, Power(MostExponent)));
  Quotients = M.update(!IsPlain, Quotients, [&] {
    return Values(map_range(Vector, [&](Frame &F) { return compute(Id, F); }));
  });
  for (auto [F, Quotient] : zip_equal(Vector, Quotients))
    F.Known[Id] = Quotient;
}

/// Compares the lanes' numbers with the other side's distance from the first, in 32 bits.
void ElementCode::compareTogether(NodeId Id, MutableArrayRef<Frame> Vector) {
  const Node &N = S.Nodes[Id];
  const unsigned Counting = isSameInVector(N.Operands[0]);
  const Int First = M.wrap(evaluate(N.Operands[Counting], Vector.front()));
  const Int Other = M.wrap(evaluate(N.Operands[1 - Counting], Vector.front()));
  // Any high bit makes it large. In a plainer form LLVM would compare 64 bits for each lane again.
  const Int Gap = Other - First;
  const Int Low =
      Gap.narrow() | (M.wrap(M.CreateUnaryIntrinsic(Intrinsic::ctpop, (Gap >> 32).narrow())) << 8);
  const ICmpInst *Compares = soleComparison(*N.Function);
  const Int Distance =
      Compares->isEquality()
          ? Low
          : select(Other < First, M.i32(-1),
                   M.wrap(M.CreateBinaryIntrinsic(Intrinsic::umin, Low, M.i32(Vector.size()))));
  for (auto [Lane, F] : enumerate(Vector)) {
    auto Side = [&](unsigned Which) {
      return cast<Argument>(Compares->getOperand(Which))->getArgNo() == Counting ? M.i32(Lane)
                                                                                 : Distance;
    };
    F.Known[Id] = M.CreateZExt(M.CreateICmp(Compares->getPredicate(), Side(0), Side(1)), N.Type);
  }
}

} // namespace axlec
