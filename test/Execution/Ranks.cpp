// top_k, median and quantile, against whole sorts on the host.
// RUN: %on-every-device execution-ranks
// RUN: %on-every-device execution-ranks-small-tiles

#include "Sorting.h"

template <class T> AXLE_KERNEL auto top(ax::in<T> x, index_t k) { return ax::top_k(x, k); }

template <class T> static void check_top(const host<T> &x, index_t k) {
  const auto want = order_of(x, after);
  const auto [values, places] = ax::launch<top<T>>(x, k);
  expect_each(places, k, [&](index_t i) { return want[i]; });
  expect_each(values, k, [&](index_t i) { return x[want[i]]; });
}

TEST(ties_go_to_the_lower_position) {
  for (const index_t n : {300, 40001})
    for (const host<int> &x : patterns<int>(n))
      for (const index_t k : {1, 200})
        check_top(x, k);
}

TEST(any_count_from_none_to_all) {
  const auto x = any_bits<int>(20011);
  for (const index_t k : {0, 255, 256, 257, 2048, 2049, 20011})
    check_top(x, k);
  check_top(host<int>(0), 0);
}

TEST(top_of_other_types) {
  for (const index_t n : {100, 70001}) {
    check_top(special_floats(n), 30);
    check_top(any_bits<double>(n), 30);
    check_top(any_bits<std::int8_t>(n), 30);
  }
  const auto x = records(5000);
  const auto want = order_of(x, [](const record &a, const record &b) { return b < a; });
  expect_each(ax::launch<top<record>>(x, 9).first, 9, [&](index_t i) { return x[want[i]]; });
}

template <int K> AXLE_KERNEL auto of_lines(ax::in<float, 2> x, int k) {
  return std::pair(ax::top_k(x, k, axis<K>).second, ax::median(x, axis<K>));
}

template <class T> static double quantile_of(const host<T> &x, double q) {
  const auto order = order_of(x, before);
  const double place = q * static_cast<double>(x.size() - 1), low = x[order[std::floor(place)]];
  return low + (x[order[std::ceil(place)]] - low) * (place - std::floor(place));
}

template <int K> static void check_lines(shape s, int k) {
  const auto x = random_matrix<float>(s, -2000, 2000);
  const index_t lines = K == 0 ? s.columns : s.rows;
  const auto orders = orders_of_lines(x, K, after);
  const auto [places, medians] = ax::launch<of_lines<K>>(upload(x), k);
  expect_matrix(places, K == 0 ? shape{k, lines} : shape{lines, k},
                [&](index_t i, index_t j) { return K == 0 ? orders[j][i] : orders[i][j]; });
  expect_each(medians, lines, [&](index_t line) {
    return static_cast<float>(quantile_of(line_of(x, K, line), 0.5));
  });
}

TEST(lines_along_either_axis) {
  for (const auto &[s, k] : {std::pair(shape{70, 1}, 1),
                             {{70, 7}, 7},
                             {{41, 100}, 3},
                             {{19, 256}, 8},
                             {{9, 1000}, 33},
                             {{5, 1024}, 16},
                             {{3, 5000}, 1},
                             {{2, 30000}, 50}}) {
    check_lines<1>(s, k);
    check_lines<0>({s.columns, s.rows}, k);
  }
}

// A few lanes share each line, and keep its best in registers.
TEST(the_top_few_of_many_lines) {
  if (const auto stages = ax::describe<top<int>>(host<int>(512), 5).stages; !stages.empty())
    expect(stages.front().entry.ends_with("front"));
  for (const index_t length : {2, 8, 9, 60, 131, 600})
    for (const int k : {2, 8})
      if (k <= length) {
        check_lines<1>({37, length}, k);
        check_lines<0>({length, 37}, k);
      }
  for (const index_t n : {8, 509, 512}) {
    check_top(special_floats(n), 8);
    check_top(any_bits<double>(n), 7);
    check_top(any_bits<std::int8_t>(n), 8);
    for (const host<int> &x : patterns<int>(n))
      check_top(x, 5);
  }
}

// The longest line whose places fit beside a short key.
TEST(the_top_few_at_the_end_of_a_long_line) {
  for (const index_t n : {65535, 65536})
    check_top(
        generate(n, [=](index_t i) { return static_cast<std::int8_t>(i + 9 > n ? 127 : i % 99); }),
        8);
}

template <class T> AXLE_KERNEL auto share(ax::in<T> x, double q) { return ax::quantile(x, q); }

TEST(quantiles_follow_the_linear_rule) {
  for (const index_t n : {1, 2, 101, 40000})
    for (const host<int> &x : patterns<int>(n))
      for (const double q : {0.0, 0.37, 0.5, 1.0})
        expect_near(ax::launch<share<int>>(x, q), quantile_of(x, q), 1e-12);
}

TEST(the_two_middle_elements_may_lie_far_apart) {
  const auto x = generate(40000, [](index_t i) { return i % 2 == 0 ? -1e30f : 3e30f; });
  expect_near(ax::launch<share<float>>(x, 0.5), 1e30, 1e-6);
}

TEST(nans_infinities_and_no_elements) {
  expect_same(ax::launch<share<float>>(host<float>{1, not_a_number, 3}, 0.0), not_a_number);
  expect_same(ax::launch<share<float>>(host<float>(0), 0.5), not_a_number);
  expect_same(ax::launch<share<float>>(host<float>{inf, 1, 2}, 0.5), 2.0f);
  expect_same(ax::launch<share<float>>(host<float>{inf, 1, 2}, 0.9), inf);
  expect_same(ax::launch<share<float>>(host<float>{3e38f, -3e38f}, 0.5), 0.0f);
}

AXLE_KERNEL auto centred(ax::in<short, 2> x) {
  return std::tuple(x - ax::median(x, axis<1>, keepdims), ax::median(x), ax::median(x[x > 2]));
}

TEST(a_median_is_a_reduction) {
  const auto [rest, whole, part] =
      ax::launch<centred>(ax::array<short, 2>(host<short>{4, 1, 9, 2}, 2, 2));
  expect_elements(download(rest).elements, {1.5, -1.5, 3.5, -3.5});
  expect_same(whole, 3.0);
  expect_same(part, 6.5);
}

AXLE_KERNEL auto over_two_axes(ax::in<int, 3> x) {
  return std::tuple(ax::median(x, axis<0, 2>), ax::quantile(x, 0.25, axis<1, 0>, keepdims),
                    ax::median(x, axis<0, 1, 2>));
}

TEST(several_axes_are_one_line) {
  for (const index_t depth : {1, 5, 3001}) {
    const auto x = random_matrix<int>({6, depth}, -2000, 2000).elements;
    auto where = [&](auto is_wanted) {
      std::vector<int> part;
      for (index_t i = 0; i < 6 * depth; ++i)
        if (is_wanted(i))
          part.push_back(x[i]);
      return generate(std::ssize(part), [&](index_t i) { return part[i]; });
    };
    const auto [middle, last, whole] = ax::launch<over_two_axes>(ax::array<int, 3>(x, 2, 3, depth));
    expect_each(middle, 3, [&](index_t j) {
      return quantile_of(where([&](index_t i) { return i / depth % 3 == j; }), 0.5);
    });
    expect(last.extent(0) == 1 && last.extent(1) == 1);
    expect_each(ax::array<double>(last.to_vector()), depth, [&](index_t k) {
      return quantile_of(where([&](index_t i) { return i % depth == k; }), 0.25);
    });
    expect_same(whole, quantile_of(x, 0.5));
  }
}

AXLE_KERNEL auto marked(ax::in<int> x, ax::out<int> y, int k, float q) {
  y = 1;
  return ax::sum(ax::top_k(x, k).first) * ax::quantile(x, q);
}

TEST(a_count_or_a_share_out_of_range_throws) {
  const host<int> x{3, 1, 2};
  auto y = upload(host<int>{0});
  for (const int k : {-1, 4})
    expect(expect_error(ax::errc::argument, [&] {
             ax::launch<marked>(x, y, k, 0.5f);
           }).find("the top " + show(k) + " of 3") != std::string::npos);
  for (const float q : {-0.1f, 1.1f, not_a_number, -inf})
    expect_error(ax::errc::argument, [&] { ax::launch<marked>(x, y, 1, q); });
  if (on_gpu())
    expect_elements(y, {0});
  expect_same(ax::launch<marked>(x, y, 2, -0.0f), 5.0);
}
