#include "SortCode.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace axlec {

SortFacts::SortFacts(const Stage &S) : Id(nodesOf(S, NodeKind::Sort).front()) {
  const Node &Sort = S.Nodes[Id];
  Orders = Sort.Orders;
  Element = S.Nodes[Sort.Operands[0]].Type;
  Bytes = Sort.Function->getDataLayout().getTypeAllocSize(Element);
  KeyBits = Sort.Function->getDataLayout().getTypeAllocSizeInBits(Sort.Function->getReturnType());
}

SortCode::SortCode(StageCode &Code, unsigned Copies)
    : SortFacts(Code.S), Code(Code), M(Code.M), Copies(Copies) {
  for (auto [Each, N] : enumerate(Code.S.Nodes))
    if (N.is(node::Pure) && N.Varies == Scope::Uniform)
      Code.evaluate(Each, Uniform);
}

Value *SortCode::call(Values Arguments) {
  const Node &Sort = Code.S.Nodes[Id];
  for (NodeId Capture : drop_begin(Sort.Operands, 2))
    Arguments.push_back(Code.evaluate(Capture, Uniform));
  return Code.call(Sort, Arguments);
}

Int asInteger(Emitter &E, const Values &Words) {
  Int Whole = E.wrap(E.getIntN(32 * Words.size(), 0));
  for (Value *Word : reverse(Words))
    Whole = Words.size() == 1 ? E.wrap(Word) : Whole << 32 | E.wrap(Word);
  return Whole;
}

Int SortCode::keyOf(Value *Of) { return asInteger(M, toWords(M, {call({Of})})); }

Int SortCode::isLess(Value *A, Value *B) { return M.wrap(call({A, B})) != 0; }

Int SortCode::firstWanted() { return M.wrap(Code.evaluate(Code.S.Nodes[Id].Operands[1], Uniform)); }

Frame SortCode::frameAt(const Spot &At) {
  Frame F = lineAt(At.Line);
  F.Position.push_back(At.Place.wide());
  return F;
}

Int SortCode::wanted() {
  return Code.S.Window ? M.fromHost(Code.Space.size(*Code.S.Window)) : Code.length();
}

Values SortCode::elementsAt(ArrayRef<Spot> Spots, unsigned Width) {
  Frames All;
  for (const Spot &At : Spots)
    append_range(All, Code.fetch(inputsOf(Code.S, Id), frameAt(At), Width));
  return Values(map_range(All, [&](Frame &F) { return Code.subjects(Id, F).front(); }));
}

void SortCode::forEachElement(const Spot &First, Int Length, function_ref<void(Int, Value *)> Use) {
  Int Next = M.thread();
  for (const unsigned Batch : SmallSetVector<unsigned, 2>(from_range, std::array{Copies, 1U}))
    Next = M.wrap(M.loop(Next, Length - (Batch - 1) * M.Threads, M.i32(Batch * M.Threads), {Next},
                         [&](Int Slot, const Values &) {
                           SmallVector<Spot> Spots;
                           for (unsigned Item : seq(Batch))
                             Spots.push_back({First.Line, First.Place + Slot + Item * M.Threads});
                           for (auto [Item, Element] : enumerate(elementsAt(Spots)))
                             Use(Slot + Item * M.Threads, Element);
                           return Values{Slot + Batch * M.Threads};
                         })[0]);
}

void SortCode::emit(const Spot &At, ArrayRef<Sorted> Vector) {
  const NodeIds Effects = effectsOf(Code.S, true);
  Frames All = Code.fetch(inputsOf(Code.S, Effects), frameAt(At), Vector.size());
  for (auto [F, Each] : zip_equal(All, Vector))
    F.Known[Id] = Orders == ordering::positions ? Each.Origin.wide() : Each.Element;
  Code.commit(Effects, All);
}

void SortCode::emitIfWanted(const Spot &At, const Sorted &Result) {
  if (!Code.S.Window)
    return emit(At, Result);
  const Int Place = At.Place.wide() - firstWanted();
  M.when((Place >= 0) & (Place < wanted()), [&] { emit({At.Line, Place}, Result); });
}

Value *SortCode::fromWords(ArrayRef<Value *> Words) {
  return axlec::fromWords(M, Words, {PoisonValue::get(Element)}).front();
}

Int sumBefore(Machine &M, Int Term) {
  Type *Number = static_cast<Value *>(Term)->getType();
  const unsigned Bytes = byteSize(M, Number);
  Value *Totals = M.allocateShared(M.warps() * Bytes);
  auto OfLanes = [&](Int Sum, unsigned Lanes) {
    for (unsigned Distance = 1; Distance < Lanes; Distance *= 2)
      Sum = Sum + select(M.lane() >= Distance, M.wrap(M.shuffleUp({Sum}, M.i32(Distance))[0]),
                         Sum.like(0));
    return Sum;
  };
  const Int Own = OfLanes(Term, WarpSize);
  M.when(M.lane() == WarpSize - 1, [&] { M.CreateStore(Own, M.offset(Totals, M.warp() * Bytes)); });
  M.barrier();
  const Int Total = M.wrap(M.CreateLoad(Number, M.offset(Totals, M.lane() % M.warps() * Bytes)));
  return M.wrap(M.shuffleFrom({OfLanes(Total, M.warps()) - Total}, M.warp())[0]) + Own - Term;
}

Slots::Slots(Machine &M, unsigned Count, unsigned Words, bool IsPadded)
    : M(M), IsPadded(IsPadded), Pitch(IsPadded ? bytesOf(Count, 1) : 4 * Count), Words(Words),
      Base(M.allocateShared(Pitch * Words)) {}

Value *Slots::addressOf(Int Slot, unsigned Word) const {
  return M.offset(M.offset(Base, (IsPadded ? Slot + Slot / WarpSize : Slot) * 4), Word * Pitch);
}

Values Slots::load(Int Slot) const {
  return Values(map_range(seq(Words), [&](unsigned Word) {
    return M.CreateLoad(M.getInt32Ty(), addressOf(Slot, Word));
  }));
}

void Slots::store(Int Slot, const Values &All) const {
  for (auto [Word, Bits] : enumerate(All))
    M.CreateStore(Bits, addressOf(Slot, Word));
}

} // namespace axlec
