#include "Accumulators.h"
#include "Packing.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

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

/// What a function with no branch returns in each field of a struct, or null where that is unclear.
static Values returnedFields(const Function &F) {
  auto *Return = dyn_cast<ReturnInst>(F.front().getTerminator());
  if (!Return || !F.getReturnType()->isStructTy())
    return {};
  return Values(map_range(seq(F.getReturnType()->getStructNumElements()), [&](unsigned Field) {
    return FindInsertedValue(Return->getReturnValue(), Field);
  }));
}

static bool addsFields(const Function &F) {
  using namespace PatternMatch;
  const Values Fields = returnedFields(F);
  return !Fields.empty() && F.arg_size() == 2 && isHarmless(F) &&
         all_of(enumerate(Fields), [&](auto Each) {
           auto IsField = [&](const Value *Part, unsigned Parameter) {
             const auto *Taken = dyn_cast<ExtractValueInst>(Part);
             return Taken && Taken->getAggregateOperand() == F.getArg(Parameter) &&
                    Taken->getIndices() == ArrayRef<unsigned>(Each.index());
           };
           Value *A = nullptr, *B = nullptr;
           return Each.value() && match(Each.value(), m_FAdd(m_Value(A), m_Value(B))) &&
                  ((IsField(A, 0) && IsField(B, 1)) || (IsField(A, 1) && IsField(B, 0)));
         });
}

SmallVector<Value *> multiplesAdded(const Stage &S, NodeId Id) {
  using namespace PatternMatch;
  const Node &Fold = S.Nodes[Id], &Term = S.Nodes[Fold.Operands[0]];
  if (Term.Kind != NodeKind::Call || Term.Operands.size() != 1 || !isHarmless(*Term.Function) ||
      !Fold.Function || !addsFields(*Fold.Function))
    return {};
  SmallVector<Value *> Factors;
  for (Value *Field : returnedFields(*Term.Function)) {
    Constant *Factor = nullptr;
    if (const auto Own = m_Specific(Term.Function->getArg(0));
        !Field || !match(Field, m_CombineOr(Own, m_FMul(Own, m_ImmConstant(Factor)))))
      return {};
    Factors.push_back(Factor);
  }
  return Factors;
}

bool Accumulators::onlyAdds() const {
  return all_of(Nodes, [&](NodeId Id) {
    const Function *Operator = Code.S.Nodes[Id].Function;
    return Operator && (isJust(*Operator, Instruction::FAdd) || addsFields(*Operator));
  });
}

Value *Accumulators::addFused(Value *Total, NodeId Term, Frame &F) {
  const Node &N = Code.S.Nodes[Term];
  if (N.Kind != NodeKind::Call || !isJust(*N.Function, Instruction::FMul))
    return M.CreateFAdd(Total, Code.evaluate(Term, F));
  Value *Left = Code.evaluate(N.Operands[0], F);
  return M.CreateFMA(Left, Code.evaluate(N.Operands[1], F), Total);
}

Values Accumulators::accumulate(const Values &Sum, Frame &F) {
  Values Next;
  for (auto [Id, Total, Captured] : zip_equal(Nodes, Sum, Captures)) {
    const Node &Fold = Code.S.Nodes[Id], &Term = Code.S.Nodes[Fold.Operands[0]];
    const SmallVector<Value *> Factors = multiplesAdded(Code.S, Id);
    if (isJust(*Fold.Function, Instruction::FAdd)) {
      Next.push_back(addFused(Total, Fold.Operands[0], F));
    } else if (!Factors.empty()) {
      Next.push_back(Total);
      for (auto [Index, Factor] : enumerate(Factors)) {
        Value *Own = M.CreateExtractValue(Total, Index);
        Own = Factor ? M.CreateFMA(Code.evaluate(Term.Operands[0], F), Factor, Own)
                     : addFused(Own, Term.Operands[0], F);
        Next.back() = M.CreateInsertValue(Next.back(), Own, Index);
      }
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
