// Arrays whose rows are split among the ranks of an MPI communicator.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/array.h>
#include <axle/detail/mpi_ranks.h>

namespace axle {

/// An array of rank R that is split along its first axis, in rank order. It can be moved but not
/// copied. Every rank must construct and gather it; if that fails on one, all throw.
template <class T, int R = 1> class sharded {
  static_assert(R >= 1, "a sharded array needs an axis to split");

public:
  /// The elements' type.
  using value_type = T;

  /// The number of axes.
  static constexpr int rank = R;

  /// Zeros, with the extents of the whole. The ranks' numbers of rows differ by one at most.
  template <std::integral... Is>
  explicit sharded(MPI_Comm group, Is... extents) : group_(detail::mpi_ranks::of(group)) {
    static_assert(sizeof...(Is) == R, "a sharded array takes one extent for each axis");
    const index_t whole[R + sizeof...(Is)] = {detail::to_index(extents)...};
    own_ = detail::internals::make<array<T, R>>(
        detail::allocate_shard(*group_, sizeof(T), R, whole, place_));
  }

  /// Takes over this rank's rows, of which it may have any number.
  sharded(MPI_Comm group, array<T, R> &&own)
      : group_(detail::mpi_ranks::of(group)),
        place_(detail::join_shards(*group_, detail::internals::node(own))), own_(std::move(own)) {}

  /// This rank's rows.
  view<T, R> local() { return own_; }
  view<const T, R> local() const { return own_; }

  /// Where they start in the whole.
  index_t first_row() const { return place_.first_row; }

  /// The length of an axis of the whole. A negative axis counts from the end.
  index_t extent(int along) const { return whole().extent(along); }

  /// The number of elements of the whole.
  index_t size() const { return whole().size(); }

  /// The whole as a new array, on every rank.
  array<T, R> gather() const {
    if (!group_)
      throw error(errc::argument, "cannot gather a sharded array that was moved from");
    return detail::internals::make<array<T, R>>(
        detail::gather_shards(*group_, detail::internals::node(own_)));
  }

private:
  detail::region whole() const {
    detail::region shape = detail::internals::node(own_);
    shape.extents[0] = group_ ? place_.whole_rows : 0;
    return shape;
  }

  detail::mpi_ranks::handle group_;
  detail::shard_place place_;
  array<T, R> own_;
};

} // namespace axle

#include <axle/detail/restore_macros.h>
