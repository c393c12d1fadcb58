// The reference's sort. It merges by hand, since the standard library's may leave its range if the
// comparison is no order.
#include <axle/detail/eager.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

namespace axle::detail {

template <class Before> static std::vector<index_t> stableOrder(index_t Length, Before IsBefore) {
  std::vector<index_t> From(Length), To(Length);
  std::iota(From.begin(), From.end(), 0);
  for (index_t Run = 1; Run < Length; Run *= 2, From.swap(To))
    for (index_t Start = 0; Start < Length; Start += 2 * Run) {
      const index_t Middle = std::min(Start + Run, Length), End = std::min(Middle + Run, Length);
      for (index_t Place = Start, Left = Start, Right = Middle; Place < End; ++Place)
        To[Place] = Left == Middle || (Right < End && IsBefore(From[Right], From[Left]))
                        ? From[Right++]
                        : From[Left++];
    }
  return From;
}

node sort_lines(const node &X, int Axis, index_t First, index_t Count, bool GivesPositions,
                comparison IsBefore, void *Context) {
  region Shape = X;
  if (Count != whole_line) {
    Shape.extents[Axis] = Count;
    Shape.stretching &= ~(1U << Axis);
  }
  node Result = allocate_node(Shape, GivesPositions ? int{sizeof(index_t)} : X.element_size);
  const lines From(X, Axis), To(Result, Axis);
  const element_scope Inside;
  for (index_t Line = 0; To.length > 0 && Line < To.count; ++Line) {
    const std::byte *Start = From.at(Line, 0);
    auto At = [&](index_t Place) { return Start + Place * X.strides[Axis] * X.element_size; };
    const std::vector<index_t> Order = stableOrder(
        From.length, [&](index_t A, index_t B) { return IsBefore(Context, At(A), At(B)); });
    for (index_t Place = 0; Place < To.length; ++Place) {
      const index_t Origin = Order[First + Place];
      if (GivesPositions)
        put(To.at(Line, Place), Origin);
      else
        std::memcpy(To.at(Line, Place), At(Origin), X.element_size);
    }
  }
  return Result;
}

} // namespace axle::detail
