#include "SortCode.h"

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

Value *SortCode::elementAt(const Spot &At) {
  Frame F = frameAt(At);
  return Code.subjects(Id, F).front();
}

void SortCode::forEachElement(Int Items, function_ref<Spot(Int)> SpotOf,
                              function_ref<void(Int, Value *)> Use) {
  const NodeIds Inputs = inputsOf(Code.S, Id);
  M.loop(M.i32(0), Items, M.i32(Copies), {}, [&](Int First, const Values &) {
    Frames All;
    for (unsigned Item : seq(Copies))
      All.push_back(Code.fetch(Inputs, frameAt(SpotOf(First + Item)), 1).front());
    for (auto [Item, F] : enumerate(All))
      Use(First + Item, Code.subjects(Id, F).front());
    return Values{};
  });
}

void SortCode::emit(const Spot &At, Value *Sorted, Int Origin) {
  const std::optional<SizeId> Window = Code.S.Window;
  const Int Place = Window ? At.Place.wide() - firstWanted() : At.Place;
  M.when(Window ? (Place >= 0) & (Place < M.fromHost(Code.Space.size(*Window))) : M.truth(true),
         [&] {
           Frame F = frameAt({At.Line, Place});
           F.Known[Id] = Orders == ordering::positions ? Origin.wide() : Sorted;
           Code.commit(effectsOf(Code.S, true), F);
         });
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
