// Making and rearranging regions.

#include "Errors/Faults.h"

#include <algorithm>

using namespace axle::runtime;

namespace axle::detail {

region region::row_major(const void *Data, int ElementSize, int Rank, const index_t *Extents) {
  region Result{const_cast<std::byte *>(static_cast<const std::byte *>(Data)), ElementSize, Rank};
  std::copy_n(Extents, Rank, Result.extents);

  // An empty axis counts as 1, since the strides must not overflow either.
  index_t Steps[max_rank] = {};
  for (int Axis = 0; Axis < Rank; ++Axis) {
    require(Extents[Axis] >= 0, fault::negative_extent, Extents[Axis]);
    Steps[Axis] = std::max<index_t>(Extents[Axis], 1);
  }
  if (hasTooManyElements({Steps, static_cast<std::size_t>(Rank)}))
    throw makeFault(fault::too_many_elements, extentsOf(Result), {});

  index_t Stride = 1;
  for (int Axis = Rank - 1; Axis >= 0; --Axis) {
    Result.strides[Axis] = Stride;
    Stride *= Steps[Axis];
  }
  return Result;
}

region region::strided(const void *Data, int ElementSize, int Rank, const index_t *Extents,
                       const index_t *Strides) {
  region Result = row_major(Data, ElementSize, Rank, Extents);
  constexpr index_t Limit = index_t{1} << 58;
  for (int Axis = 0; Axis < Rank; ++Axis) {
    index_t Reach = 0;
    const index_t Steps = std::max<index_t>(Extents[Axis] - 1, 1);
    if (__builtin_mul_overflow(Strides[Axis], Steps * ElementSize, &Reach) || Reach > Limit ||
        Reach < -Limit)
      throw error(errc::argument, "stride " + std::to_string(Strides[Axis]) +
                                      " of a view of shape " + formatShape(extentsOf(Result)) +
                                      " reaches beyond any memory");
    Result.strides[Axis] = Strides[Axis];
  }
  return Result;
}

std::byte *region::at(index_t Position) const {
  index_t Offset = 0;
  for (int Axis = rank - 1; Axis > 0; --Axis) {
    Offset += Position % extents[Axis] * strides[Axis];
    Position /= extents[Axis];
  }
  return data + (Offset + Position * strides[0]) * element_size;
}

int region::checked_axis(int Axis) const {
  if (Axis < -rank || Axis >= rank)
    throw error(errc::index, "an array of rank " + std::to_string(rank) + " has no axis " +
                                 std::to_string(Axis));
  return Axis < 0 ? Axis + rank : Axis;
}

// An empty region's address stays put: it may be null, and `First` may be out of range.
void region::slice(int Axis, index_t First, index_t Step, index_t Count) {
  extents[Axis] = Count;
  if (data && size() > 0)
    data += First * strides[Axis] * element_size;
  if (Count > 1)
    strides[Axis] *= Step;
  if (Count != 1)
    stretching &= ~(1U << Axis);
}

void region::pick(int Axis, index_t Index) {
  const index_t Extent = extents[Axis];
  require(-Extent <= Index && Index < Extent, fault::view_index, Index, Extent);
  slice(Axis, Index < 0 ? Index + Extent : Index, 1, 1);

  std::copy(extents + Axis + 1, extents + rank, extents + Axis);
  std::copy(strides + Axis + 1, strides + rank, strides + Axis);
  const unsigned Before = (1U << Axis) - 1;
  stretching = (stretching & Before) | (stretching >> 1 & ~Before);
  --rank;
  extents[rank] = strides[rank] = 0;
}

void region::insert_axis(int Axis) {
  if (rank == max_rank)
    throw error(errc::shape, "an array has a rank of 0 to 6");
  std::copy_backward(extents + Axis, extents + rank, extents + rank + 1);
  std::copy_backward(strides + Axis, strides + rank, strides + rank + 1);
  extents[Axis] = 1;
  strides[Axis] = 0;
  const unsigned Before = (1U << Axis) - 1;
  stretching = (stretching & Before) | 1U << Axis | (stretching & ~Before) << 1;
  ++rank;
}

void region::slide(unsigned Axes, index_t Count, bool DropsThem) {
  index_t Stride = 0;
  stretching &= ~Axes;
  for (int Axis = rank; Axis-- > 0;) {
    if ((Axes >> Axis & 1) == 0)
      continue;
    Stride += Count > 1 ? strides[Axis] : 0;
    if (DropsThem) {
      extents[Axis] = 1;
      pick(Axis, 0);
    }
  }
  insert_axis(rank);
  stretching &= ~(1U << (rank - 1));
  extents[rank - 1] = Count;
  strides[rank - 1] = Stride;
}

void region::permute(const int *Order) {
  const region Old = *this;
  stretching = 0;
  for (int Axis = 0; Axis < rank; ++Axis) {
    extents[Axis] = Old.extents[Order[Axis]];
    strides[Axis] = Old.strides[Order[Axis]];
    stretching |= (Old.stretching >> Order[Axis] & 1) << Axis;
  }
}

} // namespace axle::detail
