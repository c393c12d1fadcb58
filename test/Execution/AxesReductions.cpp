// Reductions along an axis, alone and fused with what broadcasts into and out of them.
// RUN: %on-every-device execution-axes-reductions

#include "Axes.h"
#include "Chain.h"

template <int K> AXLE_KERNEL auto sums(ax::in<float, 2> x) { return ax::sum(x, axis<K>); }

TEST(row_and_column_sums) {
  std::vector<shape> all = shapes();
  all.insert(all.end(), {{0, 5}, {5, 0}, {0, 0}, {3000, 2}});
  for (shape s : all) {
    auto x = random_matrix<float>(s);
    const ax::array<float, 2> y(x.elements, s.rows, s.columns);
    auto row = [&](index_t i) { return fold(s.columns, 0.f, [&](index_t j) { return x(i, j); }); };
    auto column = [&](index_t j) { return fold(s.rows, 0.f, [&](index_t i) { return x(i, j); }); };
    expect_each(ax::launch<sums<1>>(y), s.rows, row);
    expect_each(ax::launch<sums<0>>(y), s.columns, column);
    expect_each(ax::launch<sums<1>>(ax::transpose(y)), s.columns, column);
  }
}

AXLE_KERNEL auto middle_sums(ax::in<int, 3> x) { return ax::sum(x, axis<1>); }

TEST(a_middle_axis) {
  for (shape s : {shape{2, 1000}, {1000, 2}, {33, 33}, {1, 5}}) {
    auto x = random_matrix<int>({3 * s.rows, s.columns});
    const ax::array<int, 3> y(x.elements, 3, s.rows, s.columns);
    expect_matrix(ax::launch<middle_sums>(y), {3, s.columns}, [&](index_t k, index_t j) {
      return fold(s.rows, index_t{0}, [&](index_t i) { return x(k * s.rows + i, j); });
    });
  }
}

AXLE_KERNEL auto softmax(ax::in<float, 2> x) {
  auto scaled = 0.7f * x;
  auto e = ax::exp(scaled - ax::max(scaled, axis<1>, keepdims));
  return e / ax::sum(e, axis<1>, keepdims);
}

TEST(softmax) {
  for (shape s : shapes()) {
    auto x = random_matrix<float>(s);
    const auto y = download(ax::launch<softmax>(x.view()));
    for (index_t i = 0; i < s.rows; ++i) {
      auto weight = [&](index_t j) { return std::exp(0.7 * x(i, j)); };
      const double total = fold(s.columns, 0.0, weight);
      for (index_t j = 0; j < s.columns; ++j)
        expect_near(y(i, j) * total / weight(j), 1, 2e-5);
    }
  }
}

// A multiply that fused with the subtraction would leave a rounding error of hundreds to exp.
TEST(softmax_of_a_huge_value) {
  matrix<float> x{{7e9f, 0}, 1, 2};
  expect_elements(download(ax::launch<softmax>(x.view())).elements, {1, 0});
  for (shape s : shapes()) {
    auto is_peak = [&](index_t i) { return i % s.columns == i / s.columns % s.columns; };
    const index_t n = s.rows * s.columns;
    matrix<float> peaks{generate(n, [&](index_t i) { return is_peak(i) ? 7e9f : 0; }), s.rows,
                        s.columns};
    expect_each(download(ax::launch<softmax>(peaks.view())).elements, n,
                [&](index_t i) { return is_peak(i) ? 1.0f : 0; });
  }
}

AXLE_KERNEL auto layer_norm(ax::in<float, 2> x, ax::in<float> gain, ax::in<float> bias) {
  auto centred = x - ax::mean(x, axis<-1>, keepdims);
  return centred * ax::rsqrt(ax::var(x, axis<-1>, keepdims) + 0.01f) * gain + bias;
}

TEST(layer_norm) {
  for (shape s : shapes()) {
    auto x = random_matrix<float>(s, 90, 110);
    auto gain = uniform<float>(s.columns, 1, 2), bias = uniform<float>(s.columns, -1, 1);
    const auto y = download(ax::launch<layer_norm>(x.view(), gain, bias));
    const auto n = static_cast<double>(s.columns);
    for (index_t i = 0; i < s.rows; ++i) {
      const double mean = fold(s.columns, 0.0, [&](index_t j) { return x(i, j); }) / n;
      auto square = [&](index_t j) { return (x(i, j) - mean) * (x(i, j) - mean); };
      const double scale = 1 / std::sqrt(fold(s.columns, 0.0, square) / n + 0.01);
      for (index_t j = 0; j < s.columns; ++j)
        expect_near(y(i, j), (x(i, j) - mean) * scale * gain[j] + bias[j], 2e-4);
    }
  }
}

AXLE_KERNEL void lower_columns(ax::inout<int, 2> x) { x -= ax::min(x, axis<0>, keepdims); }

TEST(a_column_reduction_feeds_an_update_in_place) {
  for (shape s : shapes()) {
    auto x = random_matrix<int>(s, -1000000, 1000000);
    ax::array<int, 2> y(x.elements, s.rows, s.columns);
    ax::launch<lower_columns>(y);
    const auto lowest = generate(s.columns, [&](index_t j) {
      return fold(s.rows, x(0, j), [&](index_t i) { return x(i, j); }, std::ranges::min);
    });
    expect_matrix(y, s, [&](index_t i, index_t j) { return x(i, j) - lowest[j]; });
  }
  ax::array<int, 2> no_rows(0, 3);
  expect_error(ax::errc::empty, [&] { ax::launch<lower_columns>(no_rows); });
}

AXLE_KERNEL auto nearest(ax::in<float, 2> points, ax::in<float, 2> centres) {
  auto offset = points(slice{}, newaxis) - centres;
  return ax::argmin(ax::sum(offset * offset, axis<2>), axis<1>);
}

TEST(the_first_of_the_nearest_centres) {
  for (shape s : shapes()) {
    auto points = random_matrix<float>({s.rows, 3}), centres = random_matrix<float>({s.columns, 3});
    expect_each(ax::launch<nearest>(points.view(), centres.view()), s.rows, [&](index_t i) {
      const auto distances = generate(s.columns, [&](index_t j) {
        return fold(3, 0.0, [&](index_t k) { return std::pow(points(i, k) - centres(j, k), 2); });
      });
      return index_t{std::min_element(distances.begin(), distances.end()) - distances.begin()};
    });
  }
}

// The inner reduction becomes a loop inside the outer one's stage.
AXLE_KERNEL auto nested(ax::in<int, 2> a, ax::in<int, 2> b) {
  auto terms = a(slice{}, newaxis) * b + ax::iota(a.extent(1));
  auto last_odd = [](index_t earlier, index_t later) { return later % 2 != 0 ? later : earlier; };
  return ax::sum(ax::reduce(terms, index_t{2}, last_odd, axis<2>) + ax::sum(terms, axis<2>));
}

TEST(a_reduction_inside_a_reduction) {
  for (index_t depth : {0, 1, 5, 1024, 2500}) {
    auto a = random_matrix<int>({7, depth}), b = random_matrix<int>({11, depth});
    index_t want = 0;
    for (index_t pair = 0; pair < a.rows * b.rows; ++pair) {
      index_t last = 2;
      for (index_t k = 0; k < depth; ++k) {
        const index_t term = a(pair / b.rows, k) * b(pair % b.rows, k) + k;
        last = term % 2 != 0 ? term : last;
        want += term;
      }
      want += last;
    }
    expect_same(ax::launch<nested>(a.view(), b.view()), want);
  }
}

AXLE_KERNEL auto positions(ax::in<float, 2> x) {
  return std::tuple{ax::argmax(x), ax::argmax(x, axis<0>)};
}

TEST(positions_are_row_major_whatever_the_strides) {
  matrix<float> x{{1, 5, 5, 5, 5, 0}, 3, 2};
  const ax::array<float, 2> y(x.elements, 3, 2);
  const auto [overall, by_column] = ax::launch<positions>(ax::transpose(y));
  expect_same(overall, index_t{1});
  expect_elements(by_column, {1, 0, 0});
}

AXLE_KERNEL auto all_pairs(ax::in<float> a, ax::in<float> b) {
  auto distance = ax::abs(a(slice{}, newaxis) - b);
  return std::tuple{ax::sum(distance, axis<1>), ax::sum(distance)};
}

TEST(all_pairs) {
  for (shape s : shapes()) {
    auto a = integers<float>(s.rows, -9, 9), b = integers<float>(s.columns, -9, 9);
    const auto [each, total] = ax::launch<all_pairs>(a, b);
    auto row = [&](index_t i) {
      return fold(s.columns, 0.f, [&](index_t j) { return std::abs(a[i] - b[j]); });
    };
    expect_each(each, s.rows, row);
    expect_same(total, fold(s.rows, 0.f, row));
  }
}

AXLE_KERNEL auto composed(ax::in<chain8, 2> x, chain8 first) {
  return std::tuple{ax::reduce(x, first, compose{}, axis<0>),
                    ax::reduce(x, first, compose{}, axis<1>), ax::reduce(x, first, compose{})};
}

TEST(user_operators_keep_their_order) {
  for (shape s : shapes()) {
    matrix<chain8> x{generate(s.rows * s.columns, random_chain<chain8>), s.rows, s.columns};
    const chain8 first = random_chain<chain8>();
    const auto [down, across, whole] = ax::launch<composed>(x.view(), first);
    expect_each(down, s.columns, [&](index_t j) {
      return fold(s.rows, first, [&](index_t i) { return x(i, j); }, compose{});
    });
    expect_each(across, s.rows, [&](index_t i) {
      return fold(s.columns, first, [&](index_t j) { return x(i, j); }, compose{});
    });
    auto element = [&](index_t k) { return x.elements[k]; };
    expect_same(whole, fold(x.elements.size(), first, element, compose{}));
  }
}
