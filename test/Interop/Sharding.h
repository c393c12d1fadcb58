// What the tests of launches on sharded arrays share. Each program begins and ends MPI itself.
#pragma once

#include "Surroundings.h"

#include <axle/all.h>
#include <axle/mpi.h>

#include <algorithm>
#include <numeric>

using ax::errc, ax::slice;

inline int own_rank = 0, rank_count = 0;

inline void begin_mpi() {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  const ax::sharded<int> takes_the_gpu(MPI_COMM_WORLD, 0);
}

inline bool is_reference() {
  const char *device = std::getenv("AXLE_DEVICE");
  return device && std::string(device) == "reference";
}

/// Small whole numbers, the same on every rank.
template <class T, class... Is> auto numbers(Is... extents) {
  const host<T> values = integers<T>((index_t{1} * ... * extents), 0, 9);
  return ax::host_view<const T, sizeof...(Is)>(values.data(), {extents...}).copy();
}

enum class split { evenly, at_random, to_last };

template <class T, int R> ax::sharded<T, R> shard(const ax::array<T, R> &whole, split how) {
  const index_t rows = whole.extent(0);
  std::vector<index_t> starts(rank_count + 1, rows);
  for (int rank = 0; rank < rank_count; ++rank)
    starts[rank] = rank == 0 || how == split::to_last ? 0
                   : how == split::evenly             ? rows * rank / rank_count
                                                      : index_t(random_bits() % (rows + 1));
  std::ranges::sort(starts);
  return {MPI_COMM_WORLD, whole(slice{starts[own_rank], starts[own_rank + 1]}).copy()};
}

/// An array that every rank has all of.
template <class T, int R> struct whole {
  ax::array<T, R> elements;
};
template <class T, int R> whole(ax::array<T, R>) -> whole<T, R>;

template <class T> T copy_for_one(const T &value) { return value; }
template <class T, int R> auto copy_for_one(const ax::array<T, R> &x) { return x.copy(); }
template <class T, int R> auto copy_for_one(const whole<T, R> &x) { return x.elements.copy(); }

template <class T> auto copy_for_all(const T &value, split) { return copy_for_one(value); }
template <class T, int R> auto copy_for_all(const ax::array<T, R> &x, split how) {
  return shard(x, how);
}

template <class T>
  requires(!requires { std::tuple_size<T>::value; })
void expect_alike(const T &got, const T &want, place at) {
  expect_same(got, want, at);
}

template <class T, int R>
void expect_alike(const ax::array<T, R> &got, const ax::array<T, R> &want, place at) {
  expect(got.extents() == want.extents(), at);
  const std::vector<T> ours = got.to_vector(), theirs = want.to_vector();
  for (std::size_t i = 0; i < ours.size(); ++i)
    if (!same<T>(ours[i], theirs[i]))
      fail("element " + show(i) + " of " + show(ours.size()) + ": got " + show<T>(ours[i]) +
               ", want " + show<T>(theirs[i]),
           at);
}

template <class T, int R>
void expect_alike(const ax::sharded<T, R> &got, const ax::array<T, R> &want, place at) {
  expect_alike(got.gather(), want, at);
}

template <class... Gs, class... Ws>
void expect_alike(const std::tuple<Gs...> &got, const std::tuple<Ws...> &want, place at) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (expect_alike(std::get<I>(got), std::get<I>(want), at), ...);
  }(std::index_sequence_for<Gs...>{});
}

/// With its arrays split in several ways, F returns and writes what it does on whole ones.
template <auto F> struct agrees {
  template <class... As> void on(const As &...given) const {
    auto launch = [](auto &...each) {
      if constexpr (std::is_void_v<decltype(ax::launch<F>(each...))>)
        return ax::launch<F>(each...), 0;
      else
        return ax::launch<F>(each...);
    };
    std::tuple plain{copy_for_one(given)...};
    const auto want = std::apply(launch, plain);
    for (const split how : {split::evenly, split::at_random, split::at_random, split::to_last}) {
      std::tuple shared{copy_for_all(given, how)...};
      expect_alike(std::apply(launch, shared), want, at);
      expect_alike(shared, plain, at);
    }
  }

  place at = place::current();
};

/// Fewer than the ranks, thinner than a halo, and enough for a middle and two edges.
inline std::vector<index_t> row_counts(index_t least = 0) {
  std::vector<index_t> all{0, 1, 2, 3, 7, 41};
  if (!has_few_sizes())
    all.push_back(3001);
  std::erase_if(all, [&](index_t rows) { return rows < least; });
  return all;
}
