// The first few elements of each line's order. Some lanes of a warp share a line. Each keeps the
// best that it has met in registers, and at the end they merge those.
#include "CodeGen/Gpu/Skeletons/Skeletons.h"
#include "Items.h"

using namespace llvm;

namespace axlec {
namespace {

constexpr unsigned Kept = 8;

class FrontSkeleton {
public:
  FrontSkeleton(StageCode &Code, const Variant &Shape, HostInt TeamBits)
      : M(Code.M), Width(Shape.Width), Sort(Code, Kept), Length(Code.length().narrow()),
        Order(M, &Sort, Length), Size(M.fromHost(1 << TeamBits).narrow()),
        Member(M.thread() & (Size - 1)),
        Line((M.block() * M.Threads + M.thread()) >> M.fromHost(TeamBits)), Lines(Code.count()) {}

  void emit() {
    const Int Step = Size * Kept;
    const Values Own =
        M.loop(Step, Length, Step, sorted(itemsFrom(M.i32(0))), [&](Int Start, const Values &Best) {
          // Along a line it becomes rare that anything is good enough.
          const SortItems New = itemsFrom(Start);
          Int Improves = M.truth(false);
          for (const SortItem &Each : New)
            Improves = Improves | Order.isBefore(Each, items(Best).back());
          return M.update(Improves, Best, [&] { return bestOf(Best, sorted(New)); });
        });
    const SortItems Best = items(
        M.loop(M.i32(0), M.countBits(Size - 1), M.i32(1), Own, [&](Int Bit, const Values &Mine) {
          return bestOf(Mine, M.shuffleFrom(Mine, M.lane() ^ (M.i32(1) << Bit)));
        }));

    M.forEach(Member, select(Line < Lines, Sort.wanted().narrow(), M.i32(0)), Size, [&](Int Rank) {
      SortItem Item = Best.front();
      for (unsigned Index : seq(1u, Kept))
        Item = Order.either(Rank == Index, Best[Index], Item);
      Sort.emit({Line, Rank}, Order.keepsPlaces()
                                  ? SortCode::Sorted{nullptr, Order.placeOf(Item)}
                                  : SortCode::Sorted{Sort.fromWords(Item), M.i32(0)});
    });
  }

private:
  static SortItems items(const Values &Flat) { return ItemOrder::unflatten(Flat, Kept); }

  SortItems itemsFrom(Int Start) {
    auto PlaceOf = [&](unsigned Vector) { return Start + (Size * Vector + Member) * Width; };
    SmallVector<SortCode::Spot> Spots;
    for (unsigned Vector : seq(Kept / Width))
      Spots.push_back({min(Line, Lines - 1), min(PlaceOf(Vector), Length - Width)});
    SortItems All;
    for (auto [Index, Element] : enumerate(Sort.elementsAt(Spots, Width)))
      All.push_back(Order.itemOf(toWords(M, {Element}), PlaceOf(Index / Width) + Index % Width));
    return All;
  }

  Values sorted(SortItems All) {
    Order.sort(All);
    return ItemOrder::flatten(All);
  }

  /// Of two sorted runs.
  Values bestOf(const Values &First, const Values &Second) {
    SortItems Best = items(First), Others = items(Second);
    for (auto [Mine, Other] : zip_equal(Best, reverse(Others)))
      Mine = Order.firstOf(Mine, Other, M.truth(false));
    Order.merge(Best);
    return ItemOrder::flatten(Best);
  }

  Machine &M;
  const unsigned Width;
  SortCode Sort;
  const Int Length;
  ItemOrder Order;
  const Int Size, Member; // of a team
  const Int Line, Lines;
};

} // namespace

void offerFront(Offers &Offered) {
  const Tuning &Tuned = Offered.Tuned;
  const Stage &S = Offered.S;
  const SortFacts Facts(S);
  const Constant *First = S.Nodes[S.Nodes[Facts.Id].Operands[1]].Value;
  if (!S.Window || !First || !First->isNullValue() || Facts.KeyBits > 64 ||
      !is_contained({ordering::bits, ordering::positions}, Facts.Orders) ||
      Offered.copies(Kept, Kept, 512) < Kept)
    return;

  const HostInt Lines = max(Offered.Space.count(), 1), Length = max(Offered.Space.length(), 1);
  // A team is only as large as whole sectors or a full GPU ask for.
  const HostInt ForMemory =
      select(Offered.Space.hasRows(), max(Length / (Kept * Tuned.FrontSteps), 2), 1);
  const HostInt TeamBits =
      bitWidth(min(min(max(ForMemory, Tuned.WantedFrontLanes / Lines), ceilDiv(Length, Kept)),
                   WarpSize)) -
      1;
  auto Add = [&](StringRef Name, unsigned Width) -> Variant & {
    Variant &V = Offered.add(Name, Tuned.FrontThreads, Kept, Width);
    V.Applies = V.Space.size(*S.Window) <= Kept && Length <= ItemOrder::MostLength;
    V.IsPreferred =
        Length <= select(Offered.favours("network"), (32 + Lines) * Tuned.FrontOverNetwork,
                         (128 + Lines) * Tuned.FrontOverSelection);
    V.Blocks = select(Offered.hasLines(), ceilDiv(Lines << TeamBits, V.Threads), 0);
    V.Emit = [=](StageCode &Code, const Variant &Shape) {
      FrontSkeleton(Code, Shape, TeamBits).emit();
    };
    return V;
  };
  Add("front", 1);
  if (const unsigned Width = std::min(Offered.plainWidth(), Kept); Width > 1)
    Add("vector_front", Width).requireVectors(VectorPlan::ofInputs(S));
}

} // namespace axlec
