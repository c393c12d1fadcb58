#include "Sort.h"

#include "Blocks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace axle::runtime {
namespace {

/// Less is not worth another thread.
constexpr std::int64_t LeastShared = 1 << 14;

template <std::size_t Words> struct LongNumber {
  __extension__ using Wide = unsigned __int128;

  template <std::size_t First, std::size_t Count> Wide part() const {
    Wide Value = 0;
    std::memcpy(&Value, Digits + First, Count * sizeof *Digits);
    return Value;
  }
  bool operator<(const LongNumber &Other) const {
    if constexpr (Words <= 4)
      return part<0, Words>() < Other.part<0, Words>();
    else
      return std::pair(part<Words - 4, 4>(), part<0, Words - 4>()) <
             std::pair(Other.part<Words - 4, 4>(), Other.part<0, Words - 4>());
  }

  std::uint32_t Digits[Words];
};

/// A quicksort, since it needs no second buffer and can pass over the places that nobody wants. No
/// branch in it depends on a comparison.
template <typename Number> class NumberSort {
public:
  NumberSort(const Number *FirstWanted, const Number *EndWanted)
      : FirstWanted(FirstWanted), EndWanted(EndWanted) {}

  void sort(Number *Begin, Number *End, int Depth) const {
    constexpr std::int64_t MostInserted = 12;
    if (End <= FirstWanted || Begin >= EndWanted)
      return;
    if (End - Begin <= MostInserted)
      return insertEach(Begin, End);
    if (Depth == 0)
      return std::sort(Begin, End);

    const Number Pivot = pivotOf(Begin, End - Begin);
    Number *const Low = moveToFront(Begin, End, [&](const Number &X) { return X < Pivot; });
    Number *const High =
        Low > Begin ? Low : moveToFront(Begin, End, [&](const Number &X) { return !(Pivot < X); });
    auto SortSide = [&](std::int64_t Side, unsigned) {
      Side == 0 ? sort(Begin, Low, Depth - 1) : sort(High, End, Depth - 1);
    };
    if (std::min(Low - Begin, End - High) >= LeastShared) {
      runBlocks(2, 1, SortSide);
    } else {
      SortSide(0, 0);
      SortSide(1, 0);
    }
  }

private:
  static void insertEach(Number *Begin, Number *End) {
    for (Number *Next = Begin + 1; Next < End; ++Next) {
      Number Sinking = *Next;
      for (Number *Place = Next; Place > Begin; --Place) {
        const Number Before = Place[-1];
        const bool Passes = Sinking < Before;
        *Place = Passes ? Before : Sinking;
        Sinking = Passes ? Sinking : Before;
      }
      *Begin = Sinking;
    }
  }

  static Number pivotOf(const Number *Begin, std::int64_t Count) {
    constexpr std::int64_t MostSamples = 127;
    const std::int64_t Taken = Count < 128 ? 3 : Count < LeastShared ? 9 : MostSamples;
    std::array<Number, MostSamples> Samples;
    for (std::int64_t I = 0; I < Taken; ++I)
      Samples[I] = Begin[Count / Taken * I + Count / Taken / 2];
    insertEach(Samples.data(), Samples.data() + Taken);
    return Samples[Taken / 2];
  }

  template <typename Test> static Number *moveToFront(Number *Begin, Number *End, Test Belongs) {
    for (Number *Next = Begin; Next < End; ++Next) {
      const Number Own = *Next;
      *Next = *Begin;
      *Begin = Own;
      Begin += Belongs(Own);
    }
    return Begin;
  }

  const Number *const FirstWanted, *const EndWanted;
};

template <typename Number>
void sortAs(void *Memory, std::int64_t Count, std::int64_t First, std::int64_t End) {
  Number *const All = static_cast<Number *>(Memory);
  NumberSort<Number>(All + First, All + End)
      .sort(All, All + Count, 3 * std::bit_width(static_cast<std::uint64_t>(Count)));
}

/// It merges by hand, since the standard library's may leave its range if the comparison is no
/// order.
struct MergeSort {
  /// Leaves the sorted elements in \p Own, or else in \p Other.
  void sort(std::byte *Own, std::byte *Other, std::int64_t Count, bool Stays) const {
    if (Count == 1 && !Stays)
      std::memcpy(Other, Own, Bytes);
    if (Count <= 1)
      return;
    const std::int64_t Half = Count / 2;
    auto SortHalf = [&](std::int64_t Second, unsigned) {
      const std::int64_t Offset = Second * Half * Bytes;
      sort(Own + Offset, Other + Offset, Second ? Count - Half : Half, !Stays);
    };
    if (Half < LeastShared / 4) {
      SortHalf(0, 0);
      SortHalf(1, 0);
    } else if (const std::optional<Stop> Why = runBlocks(2, 1, SortHalf)) {
      Blocks::stop(*Why);
    }
    merge(Stays ? Other : Own, Half, Count, Stays ? Own : Other);
  }

  void merge(const std::byte *Left, std::int64_t Half, std::int64_t Count, std::byte *To) const {
    const std::byte *const Middle = Left + Half * Bytes, *const End = Left + Count * Bytes;
    const std::byte *Right = Middle;
    for (; Left < Middle && Right < End; To += Bytes) {
      const bool Overtakes = IsLess(Words, Right, Left) != 0;
      std::memcpy(To, Overtakes ? Right : Left, Bytes);
      Right += Overtakes * Bytes;
      Left += !Overtakes * Bytes;
    }
    std::copy(Right, End, std::copy(Left, Middle, To));
  }

  const std::int64_t Bytes;
  const format::Comparator IsLess;
  const std::uint64_t *const Words;
};

} // namespace

void sortNumbers(void *Numbers, std::int64_t Count, std::int64_t Words, std::int64_t First,
                 std::int64_t End) noexcept {
  constexpr std::array ByWords{sortAs<std::uint32_t>, sortAs<std::uint64_t>, sortAs<LongNumber<3>>,
                               sortAs<LongNumber<4>>, sortAs<LongNumber<5>>, sortAs<LongNumber<6>>};
  static_assert(ByWords.size() == format::service::MostSortedWords);
  ByWords[Words - 1](Numbers, Count, First, End);
}

void sortElements(std::byte *Elements, std::byte *Spare, std::int64_t Count, std::int64_t Bytes,
                  format::Comparator IsLess, const std::uint64_t *Words) noexcept {
  MergeSort{Bytes, IsLess, Words}.sort(Elements, Spare, Count, /*Stays=*/true);
}

} // namespace axle::runtime
