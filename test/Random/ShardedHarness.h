// How a generated file launches its kernels on whole arrays, and on sharded ones.
#pragma once

#include "Harness.h"

#include <axle/mpi.h>

/// ShardedHarness.cpp sets it for each launch.
inline bool splits_rows = false;

/// The next array's rows for this rank.
slice pick_own_rows(index_t rows);

/// An argument that may be split. The kernel gets a copy in any case, so both ways see one layout.
template <class T, int R> struct rows_of {
  explicit rows_of(ax::view<T, R> given) : given(given) {}
  ax::view<T, R> given;
};

template <class A> A whole_copy(A given) { return given; }
template <class T, int R> auto whole_copy(rows_of<T, R> x) { return x.given.copy(); }

template <class A> A split_copy(A given) { return given; }
template <class T, int R> auto split_copy(rows_of<T, R> x) {
  return ax::sharded<T, R>(MPI_COMM_WORLD, x.given(pick_own_rows(x.given.extent(0))).copy());
}

template <class T, int R> void keep(outcome &results, const ax::sharded<T, R> &x) {
  keep(results, x.gather());
}

template <class A, class B> void keep_argument(outcome &, const A &, const B &) {}
template <class T, int R, class B>
void keep_argument(outcome &results, const rows_of<T, R> &, const B &after) {
  keep(results, after);
}

template <auto F, class... As> void launch_either_way(outcome &results, As... given) {
  auto launch = [&](auto &...passed) {
    if constexpr (std::is_void_v<decltype(ax::launch<F>(passed...))>)
      ax::launch<F>(passed...);
    else
      keep(results, ax::launch<F>(passed...));
    (keep_argument(results, given, passed), ...);
  };
  if (splits_rows) {
    std::tuple passed{split_copy(given)...};
    std::apply(launch, passed);
  } else {
    std::tuple passed{whole_copy(given)...};
    std::apply(launch, passed);
  }
}
