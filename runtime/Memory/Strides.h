// Where a region's elements lie, and how to move them in the longest runs.
#pragma once

#include <axle/detail/region.h>

#include <cstdint>
#include <memory>
#include <span>

namespace axle::runtime {

using detail::region;

inline std::uint64_t addressOf(const void *Pointer) {
  return reinterpret_cast<std::uintptr_t>(Pointer);
}
inline std::byte *pointerTo(std::uint64_t Address) {
  return reinterpret_cast<std::byte *>(Address);
}

constexpr std::uint64_t roundUp(std::uint64_t Count, std::uint64_t Unit) {
  return (Count + Unit - 1) / Unit * Unit;
}

/// From the lowest byte of a region's elements to just past the highest.
struct ByteRange {
  std::uint64_t Begin = 0, End = 0;

  std::uint64_t size() const { return End - Begin; }
};

inline ByteRange rangeOf(const region &R) {
  ByteRange Range{addressOf(R.data), addressOf(R.data) + R.element_size};
  for (int Axis = 0; Axis < R.rank; ++Axis) {
    if (R.extents[Axis] == 0)
      return {addressOf(R.data), addressOf(R.data)};
    const index_t Reach = (R.extents[Axis] - 1) * R.strides[Axis] * R.element_size;
    (Reach < 0 ? Range.Begin : Range.End) += Reach;
  }
  return Range;
}

/// \p R with its lowest byte at \p Begin.
inline region movedTo(region R, std::uint64_t Begin) {
  R.data = pointerTo(Begin + (addressOf(R.data) - rangeOf(R).Begin));
  return R;
}

bool isRowMajor(const region &R);

/// Row-major elements at the same address, and as many. One extent may be -1.
region reshapedLike(const region &R, std::span<const index_t> Given);

/// \p R without gaps, but with its order of axes, its directions and its zero strides, so that
/// copying between the two takes long runs. It has yet to be moved to some memory.
region packedLike(const region &R);

/// A copy between two regions of one shape, as runs of bytes at the points of a grid. The axes are
/// merged where possible, and sorted so that the destination ascends.
struct Runs {
  struct Axis {
    index_t Count, FromStride, ToStride; // strides in bytes
  };

  Runs(const region &Source, const region &Destination);

  /// Calls \p Visit with the two addresses of each run.
  template <typename Visitor> void forEach(Visitor Visit) const {
    if (Bytes > 0)
      walk(0, From, To, Visit);
  }

  std::uint64_t From, To;
  index_t Bytes; // of one run; 0 if there are no elements
  int Rank = 0;
  Axis Axes[detail::max_rank] = {};

private:
  template <typename Visitor>
  void walk(int Level, std::uint64_t Source, std::uint64_t Destination, Visitor &Visit) const {
    if (Level == Rank)
      return Visit(Source, Destination);
    const Axis &Along = Axes[Level];
    for (index_t I = 0; I < Along.Count; ++I)
      walk(Level + 1, Source + I * Along.FromStride, Destination + I * Along.ToStride, Visit);
  }
};

/// Copies between host regions of one shape that share no memory.
void copyElements(const region &From, const region &To);

/// Uninitialised host memory, aligned for any element, to be given to `std::free`. Throws
/// `errc::out_of_memory`.
std::byte *allocateOnHost(std::uint64_t Bytes, int ElementSize);

/// Host memory with the extents and strides of another region.
struct HostBuffer {
  explicit HostBuffer(const region &Layout);

  /// A packed copy of a host region.
  static HostBuffer copyOf(const region &Source);

  std::shared_ptr<std::byte> Storage;
  region Elements;
};

} // namespace axle::runtime
