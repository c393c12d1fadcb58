// Arrays whose rows are split among the ranks of an MPI communicator.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/sharded_launch.h>

namespace axle {

/// An array of rank R that is split along its first axis, in rank order. It can be moved but not
/// copied. Every rank must construct it, launch on it and gather it; if that fails on one, all
/// throw.
template <class T, int R = 1> class sharded {
  static_assert(R >= 1, "a sharded array needs an axis to split");

public:
  /// The elements' type.
  using value_type = T;

  /// The number of axes.
  static constexpr int rank = R;

  /// Zeros, with the extents of the whole. The ranks' numbers of rows differ by one at most.
  template <std::integral... Is>
  explicit sharded(MPI_Comm group, Is... extents)
      : group_(detail::mpi_ranks::of(group)), starts_(room_for_starts()) {
    static_assert(sizeof...(Is) == R, "a sharded array takes one extent for each axis");
    const index_t whole[R + sizeof...(Is)] = {detail::to_index(extents)...};
    own_ = detail::internals::make<array<T, R>>(
        detail::allocate_shard(*group_, sizeof(T), R, whole, starts_.data()));
  }

  /// Takes over this rank's rows, of which it may have any number.
  sharded(MPI_Comm group, array<T, R> &&own)
      : sharded(detail::mpi_ranks::of(group), std::move(own)) {}

  /// This rank's rows.
  view<T, R> local() { return own_; }
  view<const T, R> local() const { return own_; }

  /// Where they start in the whole.
  index_t first_row() const { return group_ ? starts_[static_cast<std::size_t>(group_->own)] : 0; }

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
  friend detail::shard_access;

  sharded(detail::mpi_ranks::handle group, array<T, R> &&own)
      : group_(std::move(group)), starts_(room_for_starts()) {
    detail::join_shards(*group_, detail::internals::node(own), starts_.data());
    own_ = std::move(own);
  }

  std::vector<index_t> room_for_starts() const {
    return std::vector<index_t>(static_cast<std::size_t>(group_->count) + 1);
  }

  detail::region whole() const {
    detail::region shape = detail::internals::node(own_);
    shape.extents[0] = group_ ? starts_.back() : 0;
    return shape;
  }

  detail::mpi_ranks::handle group_;
  std::vector<index_t> starts_; // of each rank's rows, and then the end
  array<T, R> own_;
};

} // namespace axle

#include <axle/detail/restore_macros.h>
