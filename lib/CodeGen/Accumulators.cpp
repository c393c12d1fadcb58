#include "Accumulators.h"
#include "Packing.h"

using namespace llvm;

namespace axlec {

Values zerosFor(const Stage &S, ArrayRef<NodeId> Nodes) {
  return Values(
      map_range(Nodes, [&](NodeId Id) { return Constant::getNullValue(S.Nodes[Id].Type); }));
}

Accumulators::Accumulators(ElementCode &Code, NodeIds Nodes, Frame &Shared)
    : Nodes(std::move(Nodes)), Code(Code), M(Code.M) {
  for (NodeId Id : this->Nodes) {
    Values &Own = Captures.emplace_back();
    for (NodeId Capture : drop_begin(Code.S.Nodes[Id].Operands))
      Own.push_back(Code.evaluate(Capture, Shared));
  }
}

Values Accumulators::blank() const { return zerosFor(Code.S, Nodes); }

unsigned Accumulators::bytes() const { return accumulatorBytes(Code.S, Nodes); }

Values Accumulators::combine(const Values &Left, const Values &Right) {
  Values Combined;
  for (auto [Id, A, B, Captured] : zip_equal(Nodes, Left, Right, Captures))
    Combined.push_back(
        Code.call(Code.S.Nodes[Id], joined(SwapsOperands ? Values{B, A} : Values{A, B}, Captured)));
  return Combined;
}

Values Accumulators::append(Int HasLeft, const Values &Left, const Values &Right) {
  return M.update(HasLeft, Right, [&] { return combine(Left, Right); });
}

Values Accumulators::overFrames(MutableArrayRef<Frame> Items) {
  if (Items.size() == 1)
    return Code.subjects(Nodes, Items.front());
  const Values Left = overFrames(Items.take_front(Items.size() / 2));
  return combine(Left, overFrames(Items.drop_front(Items.size() / 2)));
}

Values Accumulators::accumulate(const Values &Sum, Frame &F) {
  Values Next;
  for (auto [Id, Total, Captured] : zip_equal(Nodes, Sum, Captures)) {
    const Node &Fold = Code.S.Nodes[Id], &Term = Code.S.Nodes[Fold.Operands[0]];
    if (isJust(*Fold.Function, Instruction::FAdd) && Term.Kind == NodeKind::Call &&
        isJust(*Term.Function, Instruction::FMul)) {
      Value *Left = Code.evaluate(Term.Operands[0], F);
      Next.push_back(M.CreateFMA(Left, Code.evaluate(Term.Operands[1], F), Total));
    } else {
      Next.push_back(
          Code.call(Fold, joined({Total, Code.evaluate(Fold.Operands[0], F)}, Captured)));
    }
  }
  return Next;
}

Values Accumulators::blanks(size_t Sets) const {
  Values All;
  for (size_t Index = 0; Index < Sets; ++Index)
    append_range(All, blank());
  return All;
}

Values Accumulators::setOf(const Values &All, size_t Index) const {
  return Values(ArrayRef(All).slice(Index * Nodes.size(), Nodes.size()));
}

Values Accumulators::combineSets(const Values &Left, const Values &Right) {
  Values All;
  for (size_t Index = 0; Index < Left.size() / Nodes.size(); ++Index)
    append_range(All, combine(setOf(Left, Index), setOf(Right, Index)));
  return All;
}

Values Accumulators::advance(Int HasRunning, const Values &Running, Frame &F) {
  const Values Next = append(HasRunning, Running, overFrames(F));
  for (auto [Id, Old, New] : zip_equal(Nodes, Running, Next))
    F.Known[Id] = Code.S.Nodes[Id].Exclusive ? Old : New;
  return Next;
}

Values Accumulators::load(Value *Array, Int Index) {
  Value *Address = M.offset(Array, Index * bytes());
  const Values Words = loadVector(M, M.getInt32Ty(), bytes() / 4,
                                  [&](unsigned At) { return M.offset(Address, At); });
  return fromWords(M, Words, blank());
}

void Accumulators::store(const Values &Own, Value *Array, Int Index) {
  Value *Address = M.offset(Array, Index * bytes());
  storeVector(M, toWords(M, Own), [&](unsigned At) { return M.offset(Address, At); });
}

void Accumulators::bind(const Values &Results, Frame &F) const {
  for (auto [Id, Result] : zip_equal(Nodes, Results))
    F.Known[Id] = Result;
}

} // namespace axlec
