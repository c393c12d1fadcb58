// Scans along each axis.
// RUN: %on-every-device execution-axes-scans

#include "Axes.h"
#include "Chain.h"

/// Runs `state = step(state, i, j)` along axis K. Each state must be the element at (i, j).
template <int K, class T, class Step>
static void expect_running(const ax::array<T, 2> &got, shape s, T first, Step step,
                           place at = place::current()) {
  std::vector<T> states(K == 0 ? s.columns : s.rows, first);
  auto advance = [&](index_t i, index_t j) {
    T &state = states[K == 0 ? j : i];
    return state = step(state, i, j);
  };
  expect_matrix(got, s, advance, at);
}

template <int K> AXLE_KERNEL void running_sums(ax::inout<int, 2> x) { x = ax::cumsum(x, axis<K>); }

template <int K> static void check_sums(shape s) {
  auto x = random_matrix<int>(s);
  ax::array<int, 2> y(x.elements, s.rows, s.columns), z(x.elements, s.rows, s.columns);
  auto step = [&](int total, index_t i, index_t j) { return total + x(i, j); };
  ax::launch<running_sums<K>>(y);
  expect_running<K>(y, s, 0, step);
  ax::launch<running_sums<1 - K>>(ax::transpose(z));
  expect_running<K>(z, s, 0, step);
}

TEST(sums_in_place_in_both_layouts) {
  std::vector<shape> all = shapes();
  all.insert(all.end(), {{0, 5}, {5, 0}});
  for (shape s : all) {
    check_sums<0>(s);
    check_sums<1>(s);
  }
}

AXLE_KERNEL auto summed_area(ax::in<short, 2> x) { return ax::cumsum(ax::cumsum(x), axis<0>); }

TEST(one_axis_after_the_other) {
  for (shape s : shapes()) {
    auto x = random_matrix<short>(s);
    index_t left = 0;
    expect_running<0>(ax::launch<summed_area>(x.view()), s, index_t{0},
                      [&](index_t above, index_t i, index_t j) {
                        left = (j == 0 ? 0 : left) + x(i, j);
                        return above + left;
                      });
  }
}

template <int K> AXLE_KERNEL auto composed(ax::in<chain12, 2> x, chain12 first) {
  return std::tuple{ax::scan(x, compose{}, axis<K>),
                    ax::exclusive_scan(x, first, compose{}, axis<K>)};
}

template <int K> static void check_composed(shape s) {
  matrix<chain12> x{generate(s.rows * s.columns, random_chain<chain12>), s.rows, s.columns};
  const chain12 first = random_chain<chain12>();
  const auto [inclusive, exclusive] = ax::launch<composed<K>>(x.view(), first);
  expect_running<K>(inclusive, s, chain12{1, {}},
                    [&](chain12 f, index_t i, index_t j) { return compose{}(f, x(i, j)); });
  expect_running<K>(exclusive, s, first, [&](chain12 f, index_t i, index_t j) {
    return (K == 0 ? i : j) == 0 ? f : compose{}(f, x(i - (K == 0), j - (K == 1)));
  });
}

TEST(user_operators_keep_their_order) {
  for (shape s : shapes()) {
    check_composed<0>(s);
    check_composed<1>(s);
  }
}

AXLE_KERNEL auto segment_sums(ax::in<float, 2> x, ax::in<bool> starts) {
  return ax::cumsum(x, ax::segments{starts});
}

TEST(segments_broadcast_over_rows) {
  for (shape s : shapes()) {
    auto x = random_matrix<float>(s);
    auto starts = generate(s.columns, [](index_t j) { return j % 2999 == 3; });
    expect_running<1>(
        ax::launch<segment_sums>(x.view(), starts), s, 0.f,
        [&](float total, index_t i, index_t j) { return (starts[j] ? 0 : total) + x(i, j); });
  }
}

AXLE_KERNEL auto filter_columns(ax::in<unsigned> decay, ax::in<unsigned, 2> x,
                                ax::in<unsigned> h0) {
  return ax::recurrence(decay | 1, x, h0, axis<0>);
}

TEST(a_recurrence_down_each_column) {
  for (shape s : shapes()) {
    auto x = random_matrix<unsigned>(s, 0, 99);
    auto decay = integers<unsigned>(s.columns, 0, 99), h0 = integers<unsigned>(s.columns, 0, 99);
    expect_running<0>(ax::launch<filter_columns>(decay, x.view(), h0), s, 0u,
                      [&](unsigned h, index_t i, index_t j) {
                        return (decay[j] | 1) * (i == 0 ? h0[j] : h) + x(i, j);
                      });
  }
}

AXLE_KERNEL auto still_to_come(ax::in<int, 2> x) {
  return ax::sum(x, axis<1>, keepdims) - ax::cumsum(x);
}

TEST(a_scan_beside_a_reduction_of_the_same_rows) {
  for (shape s : shapes()) {
    auto x = random_matrix<int>(s);
    expect_running<1>(ax::launch<still_to_come>(x.view()), s, index_t{0},
                      [&](index_t rest, index_t i, index_t j) {
                        if (j == 0)
                          rest = fold(s.columns, rest, [&](index_t k) { return x(i, k); });
                        return rest - x(i, j);
                      });
  }
}
