#include "Strides.h"

#include <axle/error.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <numeric>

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

} // namespace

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

index_t Runs::count() const {
  index_t Count = Bytes > 0 ? 1 : 0;
  for (int Level = 0; Level < Rank; ++Level)
    Count *= Axes[Level].Count;
  return Count;
}

void copyElements(const region &From, const region &To) {
  const Runs All(From, To);
  All.forEach([&](std::uint64_t Source, std::uint64_t Destination) {
    std::memcpy(pointerTo(Destination), pointerTo(Source), All.Bytes);
  });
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
