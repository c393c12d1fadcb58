#include "SlabStream.h"

using namespace llvm;

namespace axlec {

SlabStream::SlabStream(const TileWork &Work, NodeId Id) : Id(Id), Work(Work) {
  if (any_of(Work.Code.operandOf(Id).Quotients,
             [&](const Quotient &Q) { return Q.Of.dependsOn(Work.Code.S.Axis); }))
    Origin = addressAt(Work.Code.M.i64(0));
}

Value *SlabStream::addressAt(Int Step) const {
  Frame F{nullptr, SmallVector<Int, 3>(Work.Code.S.Extents.size(), Step.like(0))};
  F.Position.back() = Step;
  return Work.Code.addressOf(Id, F);
}

void SlabStream::add(Frame First) {
  if (Origin)
    Steps.push_back(std::exchange(First.Position.back(), Work.Code.M.i64(0)).narrow());
  Addresses.push_back(Work.Code.addressOf(Id, First));
}

Values SlabStream::addressesFrom(Int Start) const {
  StageCode &Code = Work.Code;
  Machine &M = Code.M;
  if (!Origin)
    return Values(map_range(Addresses, [&](Value *First) {
      return M.offset(First, Start * Code.strideBytes(Id, Code.S.Extents.size() - 1));
    }));
  // The divisions are the same for all places, so each lane does those of one step.
  Values OfLane;
  for (unsigned First = 0; First < Work.Shape.Depth; First += WarpSize)
    OfLane.push_back(M.CreatePtrDiff(M.getInt8Ty(), addressAt(Start + M.lane() + First), Origin));
  Values All;
  for (auto [First, Step] : zip_equal(Addresses, Steps)) {
    const Values Shuffled = M.shuffleFrom(OfLane, Step % WarpSize);
    Int Bytes = M.wrap(Shuffled.front());
    for (auto [Round, Other] : drop_begin(enumerate(Shuffled)))
      Bytes = select(Step / WarpSize == Round, M.wrap(Other), Bytes);
    All.push_back(M.offset(First, Bytes));
  }
  return All;
}

} // namespace axlec
