#include "Strides.h"

#include <axle/detail/operators.h>
#include <axle/error.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <vector>

namespace axle::runtime {
namespace {

/// The axes from the shortest stride to the longest. Of equal ones, the last comes first.
std::array<int, detail::max_rank> axesByStride(const region &R) {
  std::array<int, detail::max_rank> Order{};
  std::iota(Order.begin(), Order.end(), 0);
  std::ranges::sort(Order, {}, [&](int Axis) {
    return std::pair(Axis < R.rank ? std::abs(R.strides[Axis]) : INT64_MAX, -Axis);
  });
  return Order;
}

/// Removes the axis with the shortest steps through the source.
Runs::Axis takeDensestAxis(Runs &All) {
  if (All.Rank == 0)
    return {1, 0, 0};
  Runs::Axis *End = All.Axes + All.Rank;
  Runs::Axis *Densest = std::ranges::min_element(
      All.Axes, End, {}, [](const Runs::Axis &Along) { return std::abs(Along.FromStride); });
  std::rotate(Densest, Densest + 1, End);
  return All.Axes[--All.Rank];
}

/// A transposition goes in strips, so that the source's cache lines last from one row to the next.
template <typename Size>
void copyPlane(const std::byte *From, std::byte *To, Runs::Axis Rows, Runs::Axis Columns,
               Size Bytes) {
  const bool Transposes = std::abs(Rows.FromStride) < std::abs(Columns.FromStride);
  const index_t Strip = Transposes ? 32 : Columns.Count;
  for (index_t First = 0; First < Columns.Count; First += Strip)
    for (index_t Row = 0; Row < Rows.Count; ++Row)
      for (index_t I = First, End = std::min(First + Strip, Columns.Count); I < End; ++I)
        std::memcpy(To + Row * Rows.ToStride + I * Columns.ToStride,
                    From + Row * Rows.FromStride + I * Columns.FromStride, Bytes);
}

} // namespace

bool isRowMajor(const region &R) {
  index_t Stride = 1;
  for (int Axis = R.rank - 1; Axis >= 0; Stride *= R.extents[Axis--])
    if (R.extents[Axis] != 1 && R.strides[Axis] != Stride)
      return R.size() == 0;
  return true;
}

region reshapedLike(const region &R, std::span<const index_t> Given) {
  std::vector Extents(Given.begin(), Given.end());
  auto Product = [&] {
    return std::accumulate(Extents.begin(), Extents.end(), index_t{1}, detail::multiply{});
  };
  if (std::ranges::count(Extents, -1) == 1)
    *std::ranges::find(Extents, -1) = detail::divide{}(R.size(), detail::negate{}(Product()));
  region::require(Product() == R.size(), detail::fault::reshape_size, R.size(), Product());
  return region::row_major(R.data, R.element_size, static_cast<int>(Extents.size()),
                           Extents.data());
}

region packedLike(const region &R) {
  region Packed = R;
  const auto Order = axesByStride(R);
  index_t Stride = 1;
  for (int I = 0; I < R.rank; ++I) {
    const int Axis = Order[I];
    if (R.strides[Axis] == 0)
      continue;
    Packed.strides[Axis] = R.strides[Axis] < 0 ? -Stride : Stride;
    Stride *= std::max<index_t>(R.extents[Axis], 1);
  }
  return Packed;
}

Runs::Runs(const region &Source, const region &Destination)
    : From(addressOf(Source.data)), To(addressOf(Destination.data)),
      Bytes(Destination.size() == 0 ? 0 : Destination.element_size) {
  const index_t Element = Destination.element_size;
  const auto Order = axesByStride(Destination);
  for (int I = 0; Bytes > 0 && I < Destination.rank; ++I) {
    Axis Next{Destination.extents[Order[I]], Source.strides[Order[I]] * Element,
              Destination.strides[Order[I]] * Element};
    if (Next.Count == 1 || (Next.FromStride == 0 && Next.ToStride == 0))
      continue;
    if (Next.ToStride < 0) {
      From += (Next.Count - 1) * Next.FromStride;
      To += (Next.Count - 1) * Next.ToStride;
      Next = {Next.Count, -Next.FromStride, -Next.ToStride};
    }

    Axis *Inner = Rank > 0 ? &Axes[Rank - 1] : nullptr;
    if (!Inner && Next.FromStride == Bytes && Next.ToStride == Bytes)
      Bytes *= Next.Count;
    else if (Inner && Next.FromStride == Inner->FromStride * Inner->Count &&
             Next.ToStride == Inner->ToStride * Inner->Count)
      Inner->Count *= Next.Count;
    else
      Axes[Rank++] = Next;
  }
  std::reverse(Axes, Axes + Rank);
}

void copyElements(const region &From, const region &To) {
  Runs All(From, To);
  const Runs::Axis Columns = All.Rank > 0 ? All.Axes[--All.Rank] : Runs::Axis{1, 0, 0};
  const Runs::Axis Rows = takeDensestAxis(All);
  auto CopyAll = [&](auto Bytes) {
    All.forEach([&](std::uint64_t Source, std::uint64_t Destination) {
      copyPlane(pointerTo(Source), pointerTo(Destination), Rows, Columns, Bytes);
    });
  };
  // With a constant size, `memcpy` is one load and one store.
  switch (All.Bytes) {
  case 1:
    return CopyAll(std::integral_constant<int, 1>{});
  case 2:
    return CopyAll(std::integral_constant<int, 2>{});
  case 4:
    return CopyAll(std::integral_constant<int, 4>{});
  case 8:
    return CopyAll(std::integral_constant<int, 8>{});
  default:
    return CopyAll(All.Bytes);
  }
}

std::byte *allocateOnHost(std::uint64_t Bytes, int ElementSize) {
  // A type's alignment divides its size.
  const int Alignment = std::max(ElementSize & -ElementSize, 16);
  void *Memory = nullptr;
  if (posix_memalign(&Memory, Alignment, std::max<std::uint64_t>(Bytes, 1)) != 0)
    throw error(errc::out_of_memory,
                "out of host memory: asked for " + std::to_string(Bytes) + " bytes");
  return static_cast<std::byte *>(Memory);
}

HostBuffer::HostBuffer(const region &Layout)
    : Storage(allocateOnHost(rangeOf(Layout).size(), Layout.element_size), std::free),
      Elements(movedTo(Layout, addressOf(Storage.get()))) {}

HostBuffer HostBuffer::copyOf(const region &Source) {
  HostBuffer Copy(packedLike(Source));
  copyElements(Source, Copy.Elements);
  return Copy;
}

} // namespace axle::runtime
