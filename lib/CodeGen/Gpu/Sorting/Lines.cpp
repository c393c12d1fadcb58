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
  const HostInt LineBits = Log2_32(Net.size()) - SpanBits, HasRows = Code.Space.hasRows();
  const Int Span = M.fromHost(1 << SpanBits).narrow(), Length = Code.length().narrow();
  const Int FirstLine = M.block() << M.fromHost(LineBits);
  const Int Lines = clampedCount(Code.count() - FirstLine, Net.size());

  // The line within the block and the place within it, for each of a thread's items.
  auto Locate = [&](Int Item) {
    const Int Number = Item * M.Threads + M.thread();
    auto Field = [&](HostInt Shift, HostInt Bits) {
      return Number >> M.fromHost(Shift).narrow() & M.fromHost((1 << Bits) - 1).narrow();
    };
    return SortCode::Spot{Field(select(HasRows, SpanBits, 0), LineBits),
                          Field(select(HasRows, 0, LineBits), SpanBits)};
  };
  Sort.forEachElement(
      M.i32(Shape.Items),
      [&](Int Item) {
        const auto [Line, Place] = Locate(Item);
        return SortCode::Spot{FirstLine + min(Line, Lines - 1), min(Place, Length - 1)};
      },
      [&](Int Item, Value *Element) {
        const auto [Line, Place] = Locate(Item);
        Net.put(Line * Span + Place, toWords(M, {Element}));
      });
  Net.sort(Span, Length);
  M.loop(M.i32(0), M.i32(Shape.Items), M.i32(Copies), {}, [&](Int First, const Values &) {
    for (unsigned Item : seq(Copies)) {
      const SortCode::Spot At = Locate(First + Item);
      M.when((At.Line < Lines) & (At.Place < Length), [&] {
        const auto [Words, Origin] = Net.take(At.Line * Span + At.Place, Span);
        Sort.emit({FirstLine + At.Line, At.Place}, Sort.fromWords(Words), Origin);
      });
    }
    return Values{};
  });
}

void offerSortedLines(Offers &Offered) {
  const SortFacts Facts(Offered.S);
  auto Add = [&](StringRef Name, unsigned Threads, unsigned Items) -> Variant & {
    Variant &V = Offered.add(Name, Threads, Items);
    const HostInt Length = V.Space.length(), SpanBits = bitWidth(max(Length, Items) - 1);
    V.Applies = Length <= V.Threads * Items;
    V.Blocks =
        select(Offered.hasLines(), ceilDiv(V.Space.count() << SpanBits, V.Threads * Items), 0);
    V.Emit = [=, Copies = Offered.copies(8, Items, 512)](StageCode &Code, const Variant &Shape) {
      sortLines(Code, Shape, SpanBits, Copies);
    };
    return V;
  };
  constexpr unsigned Threads = 256, Items = 8;
  const unsigned LongItems =
      Facts.Orders == ordering::bits && Facts.words() == 1 ? 2 * Items : Items;
  const bool HasLong = Network::sharedBytes(2 * Threads * LongItems, Facts) <= MostSortBytes;
  if (HasLong)
    Add("long_network", 2 * Threads, LongItems);
  // More items save exchanges between warps.
  Variant &Short = Add("network", Threads, Items);
  if (HasLong && LongItems > Items)
    Short.IsPreferred = Short.Space.length() <= Offered.Tuned.MostShortSortedLine ||
                        !Offered.favours("long_network");
}

} // namespace axlec
