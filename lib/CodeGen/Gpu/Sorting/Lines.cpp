// Lines that fit in a block. They go in and out through shared memory, in the order in which they
// lie in memory, so any layout is coalesced.
#include "CodeGen/Gpu/Skeletons/Skeletons.h"
#include "Network.h"

using namespace llvm;

namespace axlec {

static void sortLines(StageCode &Code, const Variant &Shape, HostInt SpanBits, unsigned Copies) {
  Machine &M = Code.M;
  SortCode Sort(Code, Copies);
  Network Net(M, Shape.Items, Sort.words(), &Sort);
  const unsigned Width = Shape.Width, Vectors = Copies / Width;
  const HostInt LineBits = Log2_32(Net.size()) - SpanBits;
  const HostInt HasRows = Width > 1 ? SpanBits.like(1) : Code.Space.hasRows();
  const Int Span = M.fromHost(1 << SpanBits).narrow(), Length = Code.length().narrow();
  const Int FirstLine = M.block() << M.fromHost(LineBits);
  const Int Lines = clampedCount(Code.count() - FirstLine, Net.size());

  // The line within the block and the place within it, for each of a thread's vectors.
  auto Locate = [&](Int Vector, unsigned Step, HostInt PlaceBits) {
    const Int Number = (Vector * M.Threads + M.thread()) * Step;
    auto Field = [&](HostInt Shift, HostInt Bits) {
      return Number >> M.fromHost(Shift).narrow() & M.fromHost((1 << Bits) - 1).narrow();
    };
    return SortCode::Spot{Field(select(HasRows, PlaceBits, 0), LineBits),
                          Field(select(HasRows, 0, LineBits), PlaceBits)};
  };
  M.forEach(M.i32(0), M.i32(Shape.Items / Width), M.i32(Vectors), [&](Int First) {
    SmallVector<SortCode::Spot> Spots;
    SmallVector<Int> Slots;
    for (unsigned Vector : seq(Vectors)) {
      const auto [Line, Place] = Locate(First + Vector, Width, SpanBits);
      Spots.push_back({FirstLine + min(Line, Lines - 1), min(Place, Length - Width)});
      Slots.push_back(Width > 1 ? ((First + Vector) * M.Threads + M.thread()) * Width
                                : Line * Span + Place);
    }
    for (auto [Index, Element] : enumerate(Sort.elementsAt(Spots, Width)))
      Net.put(Slots[Index / Width] + Index % Width, toWords(M, {Element}));
  });

  const std::optional<SizeId> Window = Code.S.Window;
  const Int FirstWanted = Window ? Sort.firstWanted().narrow() : M.i32(0),
            Wanted = Sort.wanted().narrow();
  Net.sort(Span, Length, Window ? std::optional(FirstWanted + Wanted) : std::nullopt);

  const HostInt PlaceBits = Window ? bitWidth(max(Code.Space.size(*Window), 1) - 1) : SpanBits;
  const unsigned Step = Window ? 1 : Width;
  const Int Results = M.fromHost(1 << (LineBits + PlaceBits)).narrow();
  M.forEach(M.thread() * Step, Results, M.i32(M.Threads * Step), [&](Int Number) {
    const SortCode::Spot At = Locate(Number / (M.Threads * Step), Step, PlaceBits);
    M.when((At.Line < Lines) & (At.Place < Wanted), [&] {
      const Int First = Step > 1 ? Number : At.Line * Span + FirstWanted + At.Place;
      SmallVector<SortCode::Sorted> Vector;
      for (unsigned Lane : seq(Step)) {
        const auto [Words, Origin] = Net.take(First + Lane, Span);
        Vector.push_back({Sort.fromWords(Words), Origin});
      }
      Sort.emit({FirstLine + At.Line, At.Place}, Vector);
    });
  });
}

void offerSortedLines(Offers &Offered) {
  const SortFacts Facts(Offered.S);
  // More items save exchanges between threads.
  const unsigned Items = Facts.Orders == ordering::bits && Facts.words() == 1 ? 16 : 8;
  const unsigned Copies = Offered.copies(Items, Items, 512), Threads = Offered.Tuned.NetworkThreads;
  auto Add = [&](StringRef Name, unsigned Threads, unsigned Width) -> Variant & {
    Variant &V = Offered.add(Name, Threads, Items, Width);
    const HostInt Length = V.Space.length(), SpanBits = bitWidth(max(Length, Items) - 1);
    V.Applies = Length <= V.Threads * Items;
    V.Blocks =
        select(Offered.hasLines(), ceilDiv(V.Space.count() << SpanBits, V.Threads * Items), 0);
    V.Emit = [=](StageCode &Code, const Variant &Shape) {
      sortLines(Code, Shape, SpanBits, Copies);
    };
    return V;
  };
  const bool HasLong = Network::sharedBytes(2 * Threads * Items, Facts) <= MostSortBytes;
  Add("network", HasLong ? 2 * Threads : Threads, 1);
  if (const unsigned Width = std::min({Offered.plainWidth(), Copies, 4U}); Width > 1)
    Add("vector_network", Threads, Width)
        .requireVectors(Offered.S.Window ? VectorPlan::ofInputs(Offered.S)
                                         : VectorPlan::plain(Offered.S));
}

} // namespace axlec
