#include "Folds.h"

#include "CodeGen/Accumulators.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace axlec::cpu {

Values blendAll(Emitter &E, Value *Mask, const Values &Then, const Values &Else) {
  Values All;
  for (auto [A, B] : zip_equal(Then, Else))
    All.push_back(blend(E, Mask, A, B));
  return All;
}

Values shuffleAll(Emitter &E, const Values &A, const Values &B, ArrayRef<int> Picks) {
  Values All;
  for (auto [X, Y] : zip_equal(A, B))
    All.push_back(shuffle(E, X, Y, Picks));
  return All;
}

Folds::Folds(const Stage &S, NodeIds Nodes)
    : Nodes(std::move(Nodes)),
      Commutes(all_of(this->Nodes,
                      [&](NodeId Id) { return S.Nodes[Id].Commutative || !S.Nodes[Id].Function; })),
      S(&S) {}

bool Folds::isSmall() const {
  constexpr unsigned MostInstructions = 96;
  unsigned Instructions = 0;
  for (NodeId Id : Nodes)
    if (const Function *Operator = S->Nodes[Id].Function)
      Instructions += Operator->getInstructionCount();
  return Instructions <= MostInstructions;
}

bool Folds::drifts() const {
  return any_of(Nodes, [&](NodeId Id) {
    const Function *Operator = S->Nodes[Id].Function;
    return Operator && any_of(instructions(*Operator), [](const Instruction &I) {
             return I.getOpcode() == Instruction::FDiv;
           });
  });
}

Values Folds::blank(unsigned Width) const {
  return Values(map_range(Nodes, [&](NodeId Id) {
    return Constant::getNullValue(wideType(S->Nodes[Id].Type, Width));
  }));
}

Values Folds::laneOf(Emitter &E, const Values &Wides, Int Lane) const {
  Values All;
  for (auto [Id, Wide] : zip_equal(Nodes, Wides))
    All.push_back(cpu::laneOf(E, Wide, S->Nodes[Id].Type, Lane));
  return All;
}

Values Folds::widen(Emitter &E, const Values &Scalars, unsigned Width) const {
  Values All;
  for (auto [Id, Scalar] : zip_equal(Nodes, Scalars))
    All.push_back(cpu::widen(E, Scalar, S->Nodes[Id].Type, Width));
  return All;
}

Values Folds::combine(Lanes &At, const Values &Left, const Values &Right, Value *Mask) const {
  Values Combined;
  for (auto [Id, A, B] : zip_equal(Nodes, Left, Right)) {
    Values Arguments{A, B};
    for (NodeId Capture : drop_begin(S->Nodes[Id].Operands))
      Arguments.push_back(At.evaluate(Capture));
    Combined.push_back(At.call(S->Nodes[Id], Arguments, Mask));
  }
  return Combined;
}

Values Folds::append(Lanes &At, Int HasLeft, const Values &Left, const Values &Right,
                     Value *Mask) const {
  return At.Code.M.update(HasLeft, Right, [&] {
    Lanes Inside = At;
    return combine(Inside, Left, Right, Mask);
  });
}

Value *Folds::addFused(Lanes &At, Value *Total, NodeId Term) const {
  KernelWriter &M = At.Code.M;
  const Node &N = S->Nodes[Term];
  if (N.Kind != NodeKind::Call || !isJust(*N.Function, Instruction::FMul) ||
      !all_of(N.Operands, [&](NodeId Factor) { return At.knows(Factor); }))
    return M.CreateFAdd(Total, At.wide(Term));
  Value *Factor = At.wide(N.Operands[0]);
  return M.CreateFMA(Factor, At.wide(N.Operands[1]), Total);
}

Values Folds::accumulate(Lanes &At, Int HasSum, const Values &Sum) const {
  KernelWriter &M = At.Code.M;
  const Values Terms = At.subjects(Nodes);
  return M.update(HasSum, Terms, [&] {
    Lanes Inside = At;
    Values Next = combine(Inside, Sum, Terms, At.Mask);
    if (!At.Code.Target.hasFma())
      return Next;
    for (auto [Id, Old, New] : zip_equal(Nodes, Sum, Next)) {
      const Node &Fold = S->Nodes[Id], &Term = S->Nodes[Fold.Operands[0]];
      if (Fold.Function && isJust(*Fold.Function, Instruction::FAdd))
        New = addFused(Inside, Old, Fold.Operands[0]);
      for (auto [Field, Factor] : enumerate(multiplesAdded(*S, Id))) {
        if (!At.knows(Term.Operands[0]) || Term.Function->getArg(0)->getType()->is16bitFPTy())
          break;
        Value *Own = M.CreateExtractValue(Old, Field);
        Own = Factor ? M.CreateFMA(Inside.wide(Term.Operands[0]),
                                   cpu::widen(M, Factor, Factor->getType(), At.Way.Width), Own)
                     : addFused(Inside, Own, Term.Operands[0]);
        New = M.CreateInsertValue(New, Own, Field);
      }
    }
    return Next;
  });
}

Values Folds::acrossLanes(Lanes &At, const Values &Wides, unsigned Width, Int Count,
                          bool InOrder) const {
  KernelWriter &M = At.Code.M;
  Lanes Own = At;
  if (Width == 1)
    return Wides;
  if (!isSmall())
    return M.loop(M.i64(1), Count, M.i64(1), laneOf(M, Wides, M.i64(0)),
                  [&](Int Lane, const Values &Sum) {
                    return combine(Own, Sum, laneOf(M, Wides, Lane), M.getTrue());
                  });
  Values Left = Wides;
  for (unsigned Step : seq(Log2_32(Width))) {
    const unsigned Distance = InOrder ? 1 << Step : Width >> (Step + 1);
    SmallVector<int> Partners;
    SmallVector<Constant *> Counts;
    for (unsigned Lane : seq(Width)) {
      Partners.push_back(int((Lane + Distance) % Width));
      Counts.push_back(M.getInt1(InOrder ? Lane % (2 * Distance) == 0 : Lane < Distance));
    }
    Value *HasPartner = firstLanes(M, Count - Distance, Width);
    Left = M.update(Count > Distance, Left, [&] {
      Lanes Inside = Own;
      const Values Both = combine(Inside, Left, shuffleAll(M, Left, Left, Partners),
                                  M.CreateAnd(HasPartner, ConstantVector::get(Counts)));
      return isa<Constant>(static_cast<Value *>(Count)) ? Both
                                                        : blendAll(M, HasPartner, Both, Left);
    });
  }
  return laneOf(M, Left, M.i64(0));
}

Values Folds::scanLanes(Lanes &At) const {
  KernelWriter &M = At.Code.M;
  const unsigned Width = At.Way.Width;
  Values Own = At.subjects(Nodes);
  auto Extend = [&](const Values &Wides, unsigned Distance, Value *Among) {
    const SmallVector<int> Earlier(
        map_range(seq(Width), [&](unsigned Lane) { return int((Lane - Distance) % Width); }));
    Lanes Inside = At;
    return blendAll(M, Among, combine(Inside, shuffleAll(M, Wides, Wides, Earlier), Wides, Among),
                    Wides);
  };
  if (Width > 1 && !isSmall())
    return M.loop(M.i64(1), At.Count, M.i64(1), Own, [&](Int Lane, const Values &Wides) {
      return Extend(Wides, 1,
                    M.CreateICmpEQ(laneNumbers(M.getInt32Ty(), Width),
                                   M.CreateVectorSplat(Width, Lane.narrow())));
    });
  for (unsigned Distance = 1; Distance < Width; Distance *= 2)
    Own = M.update(At.Count > Distance, Own, [&] {
      return Extend(Own, Distance,
                    M.CreateAnd(At.Mask, M.CreateNot(firstLanes(M, M.i64(Distance), Width))));
    });
  return Own;
}

} // namespace axlec::cpu
