// Elements of any type are copied as words, with one more axis for the words of a run.

#include "DeviceCopy.h"

#include "CopyKernels.h"
#include "GpuLaunch.h"

#include <algorithm>

namespace axle::runtime {
namespace {

using Axes = std::span<const Runs::Axis>;

/// The widest word of which every run is made, and at which every run is aligned.
int wordBytesOf(const Runs &All) {
  std::uint64_t Bits = MaxWordBytes | All.From | All.To | All.Bytes;
  for (const Runs::Axis &Along : Axes(All.Axes, All.Rank))
    Bits |= Along.FromStride | Along.ToStride;
  return static_cast<int>(Bits & -Bits);
}

void launchCopy(Stream &Queue, std::uint64_t From, std::uint64_t To, int WordBytes, Axes Grid) {
  const int Rank = Grid.size() <= LowCopyRank ? LowCopyRank : detail::max_rank;
  auto argumentAt = [&](std::uint64_t Address, index_t Runs::Axis::*Stride) {
    region Words{pointerTo(Address), WordBytes, Rank};
    std::ranges::fill(Words.extents, 1);
    int Axis = Rank - static_cast<int>(Grid.size());
    for (const Runs::Axis &Along : Grid) {
      Words.extents[Axis] = Along.Count;
      Words.strides[Axis++] = Along.*Stride / WordBytes;
    }
    return detail::argument{.array = {Words}, .alignment = WordBytes};
  };
  detail::argument Given[] = {argumentAt(From, &Runs::Axis::FromStride),
                              argumentAt(To, &Runs::Axis::ToStride)};
  launchCopyKernel(Queue, Kernel::of(copyKernel(WordBytes, Rank)), Given);
}

} // namespace

void copyApart(Stream &Queue, const region &From, const region &To) {
  const Runs All(From, To);
  if (All.Rank == 0)
    return AXLE_CHECKED(Queue.Gpu.Api, cuMemcpyDtoDAsync_v2, All.To, All.From, All.Bytes,
                        Queue.target());

  const int WordBytes = wordBytesOf(All);
  Runs::Axis Grid[detail::max_rank + 1];
  Runs::Axis *End = std::copy_n(All.Axes, All.Rank, Grid);
  if (All.Bytes > WordBytes)
    *End++ = {All.Bytes / WordBytes, WordBytes, WordBytes};
  if (End - Grid <= detail::max_rank)
    return launchCopy(Queue, All.From, All.To, WordBytes, {Grid, End});

  // One axis too many for a kernel: the shortest takes a launch for each step.
  Runs::Axis *Shortest = std::ranges::min_element(Grid, Grid + All.Rank, {}, &Runs::Axis::Count);
  std::rotate(Grid, Shortest, Shortest + 1);
  for (index_t I = 0; I < Grid->Count; ++I)
    launchCopy(Queue, All.From + I * Grid->FromStride, All.To + I * Grid->ToStride, WordBytes,
               {Grid + 1, End});
}

} // namespace axle::runtime
