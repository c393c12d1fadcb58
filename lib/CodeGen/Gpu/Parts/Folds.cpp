#include "Folds.h"
#include "Format/Geometry.h"

using namespace llvm;

namespace axlec {

unsigned accumulatorBytes(const Stage &S, ArrayRef<NodeId> Nodes) {
  unsigned Bytes = 0;
  for (NodeId Id : Nodes)
    if (const Node &N = S.Nodes[Id]; N.Function)
      Bytes += alignTo(N.Function->getDataLayout().getTypeAllocSize(N.Type), 4);
    else
      Bytes += N.Type->getIntegerBitWidth() / 8;
  return Bytes;
}

static Values zerosFor(const Stage &S, ArrayRef<NodeId> Nodes) {
  return Values(
      map_range(Nodes, [&](NodeId Id) { return Constant::getNullValue(S.Nodes[Id].Type); }));
}

Folds::Folds(StageCode &Code, NodeIds Nodes, Frame &Shared)
    : Nodes(std::move(Nodes)), Code(Code), M(Code.M) {
  for (NodeId Id : this->Nodes) {
    Values &Own = Captures.emplace_back();
    for (NodeId Capture : drop_begin(Code.S.Nodes[Id].Operands))
      Own.push_back(Code.evaluate(Capture, Shared));
  }
}

Values Folds::blank() const { return zerosFor(Code.S, Nodes); }

unsigned Folds::bytes() const { return accumulatorBytes(Code.S, Nodes); }

Values Folds::combine(const Values &Left, const Values &Right) {
  Values Combined;
  for (auto [Id, A, B, Captured] : zip_equal(Nodes, Left, Right, Captures))
    Combined.push_back(
        Code.call(Code.S.Nodes[Id], joined(SwapsOperands ? Values{B, A} : Values{A, B}, Captured)));
  return Combined;
}

Values Folds::append(Int HasLeft, const Values &Left, const Values &Right) {
  return M.update(HasLeft, Right, [&] { return combine(Left, Right); });
}

Values Folds::overFrames(MutableArrayRef<Frame> Items) {
  if (Items.size() == 1)
    return Code.subjects(Nodes, Items.front());
  const Values Left = overFrames(Items.take_front(Items.size() / 2));
  return combine(Left, overFrames(Items.drop_front(Items.size() / 2)));
}

Values Folds::blanks(size_t Sets) const {
  Values All;
  for (size_t Index = 0; Index < Sets; ++Index)
    append_range(All, blank());
  return All;
}

Values Folds::setOf(const Values &All, size_t Index) const {
  return Values(ArrayRef(All).slice(Index * Nodes.size(), Nodes.size()));
}

Values Folds::combineSets(const Values &Left, const Values &Right) {
  Values All;
  for (size_t Index = 0; Index < Left.size() / Nodes.size(); ++Index)
    append_range(All, combine(setOf(Left, Index), setOf(Right, Index)));
  return All;
}

Values Folds::advance(Int HasRunning, const Values &Running, Frame &F) {
  const Values Next = append(HasRunning, Running, overFrames(F));
  for (auto [Id, Old, New] : zip_equal(Nodes, Running, Next))
    F.Known[Id] = Code.S.Nodes[Id].Exclusive ? Old : New;
  return Next;
}

/// Runs `Step` for the distances 1, 2, 4, ... below `Most`: unrolled, unless that is much code.
static Values forEachDistance(Machine &M, unsigned Most, bool Unrolls, Values Own,
                              function_ref<Values(Int, const Values &)> Step) {
  if (!Unrolls)
    return M.loop(M.i32(0), M.i32(Log2_32_Ceil(Most)), M.i32(1), Own,
                  [&](Int Bit, const Values &Carried) { return Step(M.i32(1) << Bit, Carried); });
  for (unsigned Distance = 1; Distance < Most; Distance *= 2)
    Own = Step(M.i32(Distance), Own);
  return Own;
}

Values Folds::overWarp(Values Own, Int Valid, unsigned Most) {
  return forEachDistance(M, Most, isSmall(), Own, [&](Int Distance, const Values &Mine) {
    const Values Next = M.shuffleDown(Mine, Distance);
    return M.update(M.lane() + Distance < Valid, Mine, [&] { return combine(Mine, Next); });
  });
}

Values Folds::scanWarp(Values Own, Int Valid, unsigned Most) {
  return forEachDistance(M, Most, isSmall(), Own, [&](Int Distance, const Values &Mine) {
    return append((M.lane() >= Distance) & (M.lane() < Valid), M.shuffleUp(Mine, Distance), Mine);
  });
}

Values Folds::overWarps(const Values &Own, Int Valid) {
  Value *Totals = M.allocateShared(M.warps() * bytes());
  M.when(M.lane() == 0, [&] { store(Own, Totals, M.warp()); });
  M.barrier();
  return M.update(M.warp() == 0, Own,
                  [&] { return overWarp(load(Totals, M.lane() % M.warps()), Valid, M.warps()); });
}

Values Folds::overBlock(const Values &Own, Int Valid) {
  return overWarps(overWarp(Own, min(Valid - M.warp() * WarpSize, WarpSize)),
                   ceilDiv(Valid, WarpSize));
}

Values Folds::load(Value *Array, Int Index) {
  Value *Address = M.offset(Array, Index * bytes());
  const Values Words = loadVector(M, M.getInt32Ty(), bytes() / 4,
                                  [&](unsigned At) { return M.offset(Address, At); });
  return fromWords(M, Words, blank());
}

void Folds::store(const Values &Own, Value *Array, Int Index) {
  Value *Address = M.offset(Array, Index * bytes());
  storeVector(M, toWords(M, Own), [&](unsigned At) { return M.offset(Address, At); });
}

void Folds::bind(const Values &Results, Frame &F) const {
  for (auto [Id, Result] : zip_equal(Nodes, Results))
    F.Known[Id] = Result;
}

void finishReductions(StageCode &Code, const NodeIds &Reductions, Emitter::Producer Reduce) {
  Machine &M = Code.M;
  const Values Nothing = joined(zerosFor(Code.S, Reductions), {M.thread() == 0});
  Values Totals = M.update(M.word(format::CountWord) > 0, Nothing, Reduce);
  M.when(M.wrap(Totals.pop_back_val()), [&] {
    Frame Final;
    for (auto [Id, Total] : zip_equal(Reductions, Totals))
      Final.Known[Id] = Total;
    Code.commit(effectsOf(Code.S, false), Final);
  });
}

} // namespace axlec
