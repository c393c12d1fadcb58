// Contractions and matrix products in every kind of tile, with ragged sizes and any strides. The
// program is built so that small matrices get the tiles of large ones.
// RUN: %on-every-device execution-contractions
// RUN: %on-sm90 AXLE_SIM_ARCH=80 execution-contractions doubles
// RUN: %on-sm90 AXLE_SIM_ARCH=80 AXLE_VARIANT=wide_tensor_tiles execution-contractions sixteen_bit
// RUN: %on-sm90 AXLE_SIM_ARCH=100 execution-contractions sixteen_bit

#include "Axes.h"
#include "Chain.h"

#include <axle/numeric.h>
#include <axle/shapes.h>

#include <complex>

constexpr slice all{};

struct problem {
  index_t rows, depth, columns;
  const char *variant; // that a GPU takes; nothing if it depends on which
};

template <auto Kernel, class... As>
static auto launch_as(const std::string &variant, size_t most_stages, As &&...arguments) {
  const auto stages = ax::describe<Kernel>(arguments...).stages;
  expect(stages.size() <= most_stages);
  if (!stages.empty() && !variant.empty() && std::ranges::none_of(stages, [&](auto &stage) {
        return stage.entry.ends_with("_" + variant);
      }))
    fail(stages.front().entry + " would run, and not " + variant, place::current());
  return ax::launch<Kernel>(arguments...);
}

/// The same elements on the device, in row-major or in column-major order.
template <class T> struct laid_out {
  laid_out(const matrix<T> &x, bool turned)
      : memory(generate(
            x.rows * x.columns,
            [&](index_t n) { return turned ? x(n % x.rows, n / x.rows) : x.elements[n]; })),
        view(memory.data(), {x.rows, x.columns}, {turned ? 1 : x.columns, turned ? x.rows : 1}) {}

  ax::array<T> memory;
  ax::view<const T, 2> view;
};

template <class T> AXLE_KERNEL auto product(ax::in<T, 2> a, ax::in<T, 2> b) {
  return ax::matmul(a, b);
}

template <class T, class A> static void check_product(problem p, int layouts = 1) {
  const auto a = random_matrix<T>({p.rows, p.depth}, -4, 4),
             b = random_matrix<T>({p.depth, p.columns}, -4, 4);
  for (int turned = 0; turned < layouts; ++turned) {
    const laid_out<T> left(a, turned & 1), right(b, turned & 2);
    const auto c = download(launch_as<product<T>>(p.variant, 1, left.view, right.view));
    for (index_t n = 0; n < p.rows * p.columns; ++n)
      expect(c.elements[n] == fold(p.depth, A{}, [&](index_t k) {
               return static_cast<A>(a(n / p.columns, k)) * static_cast<A>(b(k, n % p.columns));
             }));
    expect(c.rows == p.rows && c.columns == p.columns);
  }
}

TEST(floats_in_each_tile_and_layout) {
  for (const problem p : {problem{128, 16, 64, "large_tiles_vector"},
                          {200, 20, 124, "large_tiles_vector"},
                          {60, 36, 64, "square_tiles_vector"},
                          {129, 9, 127, ""},
                          {250, 13, 61, "large_tiles"},
                          {127, 3, 63, "large_tiles"},
                          {16, 16, 16, "small_tiles_vector"},
                          {20, 36, 28, "small_tiles_vector"},
                          {17, 33, 31, "small_tiles"},
                          {12, 40, 252, "flat_tiles_vector"},
                          {252, 36, 12, "tall_tiles_vector"},
                          {249, 19, 7, "tall_tiles"},
                          {300, 50, 1, ""},
                          {2, 5, 3, "strided"}})
    check_product<float, float>(p, 4);
}

TEST(wide_tiles_where_shared_memory_holds_them) {
  const ax::array<float, 2> x(1, 1);
  const auto stages = ax::describe<product<float>>(x, x).stages;
  const bool holds_them = !stages.empty() && stages.front().arch > 75;
  check_product<float, float>(
      {256, 20, 252, holds_them ? "wide_tiles_vector" : "large_tiles_vector"}, 4);
}

TEST(a_long_axis_is_cut_into_parts) {
  for (const problem p : {problem{16, 9000, 12, "small_tiles_vector"},
                          {9, 5001, 15, "small_tiles"},
                          {52, 300, 60, "square_tiles_vector"},
                          {120, 300, 60, "large_tiles_vector"}})
    check_product<float, float>(p);
}

TEST(nothing_to_fold_and_nothing_to_store) {
  for (const problem p : {problem{130, 0, 70, ""}, {20, 0, 20, ""}, {0, 5, 70, ""}, {70, 5, 0, ""}})
    check_product<float, float>(p);
}

TEST(sixteen_bit_floats_add_up_in_float) {
  for (const problem p :
       {problem{128, 32, 128, ""}, {130, 168, 72, ""}, {70, 37, 131, ""}, {16, 2056, 64, ""}}) {
    check_product<ax::half, float>(p, p.depth < 40 ? 4 : 1);
    check_product<ax::bfloat16, float>(p);
  }
}

AXLE_KERNEL auto turned_product(ax::in<ax::bfloat16, 2> a, ax::in<ax::bfloat16, 2> b) {
  return ax::matmul(ax::transpose(a), ax::transpose(b));
}

TEST(sixteen_bit_floats_in_wide_tiles_either_way_round) {
  const problem p{136, 520, 504, ""};
  check_product<ax::half, float>(p);
  for (const problem each : {p, {72, 200, 136, ""}}) {
    const auto a = random_matrix<ax::bfloat16>({each.depth, each.rows}, -4, 4),
               b = random_matrix<ax::bfloat16>({each.columns, each.depth}, -4, 4);
    expect_matrix(ax::launch<turned_product>(upload(a), upload(b)), {each.rows, each.columns},
                  [&](index_t i, index_t j) {
                    return fold(each.depth, 0.0f,
                                [&](index_t k) { return float{a(k, i)} * float{b(j, k)}; });
                  });
  }
}

/// The image has its channels last, and the weights a row for each tap and channel.
template <class T> AXLE_KERNEL auto convolved(ax::in<T, 3> x, ax::in<T, 2> w) {
  const auto taps = ax::permute<0, 1, 3, 4, 2>(ax::windows(ax::windows(x, 3, axis<0>), 2, axis<1>));
  return ax::matmul(ax::reshape(taps, taps.extent(0) * taps.extent(1), w.extent(0)), w);
}

template <class T> static void check_convolution(index_t channels, index_t filters) {
  const index_t height = 12, width = 14;
  const auto x = random_matrix<T>({height * width, channels}, -4, 4),
             w = random_matrix<T>({6 * channels, filters}, -4, 4);
  const ax::array<T, 3> image(x.elements, height, width, channels);
  expect_matrix(launch_as<convolved<T>>("", 1, image, upload(w)),
                {(height - 2) * (width - 1), filters}, [&](index_t i, index_t j) {
                  return fold(6 * channels, 0.0f, [&](index_t k) {
                    const index_t row = i / (width - 1) + k / channels / 2,
                                  column = i % (width - 1) + k / channels % 2;
                    return float{x(row * width + column, k % channels)} * float{w(k, j)};
                  });
                });
}

TEST(a_convolution_folds_merged_axes_of_floats_and_sixteen_bit_floats) {
  for (const index_t channels : {1, 3, 8, 24})
    for (const index_t filters : {5, 64}) {
      check_convolution<float>(channels, filters);
      check_convolution<ax::half>(channels, filters);
    }
}

TEST(doubles) {
  for (const problem p :
       {problem{128, 16, 64, ""}, {130, 70, 66, ""}, {100, 35, 61, ""}, {16, 600, 16, ""}})
    check_product<double, double>(p, p.depth == 16 ? 4 : 1);
}

TEST(integers_and_complex_numbers) {
  for (const problem p : {problem{64, 12, 64, ""}, {19, 21, 18, ""}}) {
    check_product<std::int8_t, std::int64_t>(p);
    check_product<std::complex<float>, std::complex<float>>(p);
  }
}

AXLE_KERNEL void dense(ax::in<ax::half, 3> x, ax::in<ax::half, 2> w, ax::in<float> bias,
                       ax::inout<float, 3> y) {
  y += ax::maximum(ax::matmul(-x, ax::transpose(w)) + bias, 0);
}

TEST(maps_before_and_after_fuse_and_axes_merge) {
  const index_t batches = 5, rows = 27, depth = 40, columns = 100, n = batches * rows * columns;
  const auto x = random_matrix<ax::half>({batches * rows, depth}),
             w = random_matrix<ax::half>({columns, depth});
  const auto bias = integers<float>(columns, -9, 9), old = integers<float>(n, 1, 9);
  ax::array<float, 3> y(old, batches, rows, columns);
  launch_as<dense>("", 1, ax::array<ax::half, 3>(x.elements, batches, rows, depth), upload(w),
                   upload(bias), y);
  host<float> got(n);
  ax::copy(y, ax::host_view<float, 3>(got.data(), {batches, rows, columns}));
  expect_each(got, n, [&](index_t at) {
    const index_t i = at / columns, j = at % columns;
    return old[at] + std::max(0.0f, fold(depth, bias[j], [&](index_t k) {
                                return -float{x(i, k)} * float{w(j, k)};
                              }));
  });
}

AXLE_KERNEL auto ranks(ax::in<int, 3> a, ax::in<int, 3> b, ax::in<int> v) {
  auto flat = [](auto x) { return ax::reshape(x, -1); };
  return std::tuple{flat(ax::matmul(a, b)), flat(ax::matmul(a, v)),   flat(ax::matmul(v, b)),
                    flat(ax::dot(a, b)),    flat(ax::outer(a(0), v)), ax::dot(v, v)};
}

TEST(batches_and_vectors_follow_numpy) {
  const index_t n = 3, rows = 18, depth = 10, columns = 17;
  const auto a = random_matrix<int>({n * rows, depth}),
             b = random_matrix<int>({n * depth, columns});
  const auto v = integers<int>(depth, -9, 9);
  const ax::array<int, 3> left(a.elements, n, rows, depth), right(b.elements, n, depth, columns);
  const auto [batched, by_vector, of_vector, each, outer, square] =
      ax::launch<ranks>(left, right, upload(v));
  auto sum = [&](auto term) { return fold(depth, 0L, term); };
  expect_each(batched, n * rows * columns, [&](index_t at) {
    return sum([&](index_t k) {
      return a(at / columns, k) * b(at / columns / rows * depth + k, at % columns);
    });
  });
  expect_each(by_vector, n * rows,
              [&](index_t i) { return sum([&](index_t k) { return a(i, k) * v[k]; }); });
  expect_each(of_vector, n * columns, [&](index_t at) {
    return sum([&](index_t k) { return v[k] * b(at / columns * depth + k, at % columns); });
  });
  expect_each(each, n * rows * n * columns, [&](index_t at) {
    return sum([&](index_t k) {
      return a(at / columns / n, k) * b(at / columns % n * depth + k, at % columns);
    });
  });
  expect_each(outer, rows * depth * depth,
              [&](index_t at) { return a.elements[at / depth] * v[at % depth]; });
  expect_same(square, sum([&](index_t k) { return v[k] * v[k]; }));

  const std::string message = expect_error(ax::errc::shape, [] {
    ax::launch<product<float>>(ax::array<float, 2>(2, 3), ax::array<float, 2>(4, 5));
  });
  expect(message.find("rows of 3 elements by columns of 4") != std::string::npos);
}

AXLE_KERNEL auto in_order(ax::in<chain8, 2> a, ax::in<chain8, 2> b) {
  return ax::reduce(ax::map(compose{}, a(all, all, newaxis), b), chain8{1, {}}, compose{}, axis<1>);
}

TEST(an_operator_that_does_not_commute) {
  for (const problem p :
       {problem{60, 11, 64, "large_tiles"}, {12, 5000, 16, "small_tiles_vector"}}) {
    const matrix<chain8> a{generate(p.rows * p.depth, random_chain<chain8>), p.rows, p.depth};
    const matrix<chain8> b{generate(p.depth * p.columns, random_chain<chain8>), p.depth, p.columns};
    expect_matrix(launch_as<in_order>(p.variant, 1, upload(a), upload(b)), {p.rows, p.columns},
                  [&](index_t i, index_t j) {
                    return fold(
                        p.depth, chain8{1, {}},
                        [&](index_t k) { return compose{}(a(i, k), b(k, j)); }, compose{});
                  });
  }
}

template <int Along>
AXLE_KERNEL auto nearest(ax::in<float, 2> points, ax::in<float, 2> centres, ax::in<float> weights) {
  auto gaps = points(all, newaxis) - centres;
  auto distances = ax::sum(gaps * gaps * weights, axis<2>);
  return std::tuple{ax::argmin(distances, axis<Along>), ax::max(distances, axis<Along>)};
}

AXLE_KERNEL auto misfit(ax::in<int, 2> a, ax::in<int, 2> b, ax::in<int, 2> wanted) {
  return ax::sum(ax::abs(ax::matmul(a, b) - wanted));
}

template <int Along> static void check_nearest(problem p) {
  const auto x = random_matrix<float>({p.rows, p.depth}),
             c = random_matrix<float>({p.columns, p.depth});
  const auto w = integers<float>(p.depth, 1, 3);
  const auto [closest, farthest] =
      launch_as<nearest<Along>>(p.variant, 2, upload(x), upload(c), upload(w));
  auto line = [&](index_t own) {
    return generate(Along == 1 ? p.columns : p.rows, [&](index_t other) {
      const index_t i = Along == 1 ? own : other, j = Along == 1 ? other : own;
      return fold(p.depth, 0.0f,
                  [&](index_t k) { return (x(i, k) - c(j, k)) * (x(i, k) - c(j, k)) * w[k]; });
    });
  };
  const index_t lines = Along == 1 ? p.rows : p.columns;
  expect_each(closest, lines, [&](index_t i) {
    const auto each = line(i);
    return std::ranges::min_element(each) - each.begin();
  });
  expect_each(farthest, lines, [&](index_t i) { return std::ranges::max(line(i)); });
}

TEST(a_further_fold_stores_no_matrix) {
  for (const problem p : {problem{250, 8, 64, "large_tiles_vector"},
                          {120, 3, 190, "large_tiles"},
                          {40, 5, 7, "small_tiles"},
                          {3, 4, 9000, "small_tiles_vector"},
                          {1, 1, 1, ""},
                          {5, 0, 20, ""}}) {
    check_nearest<1>(p);
    check_nearest<0>({p.columns, p.depth, p.rows, p.variant});
  }

  const auto a = random_matrix<int>({70, 9}), b = random_matrix<int>({9, 130}),
             c = random_matrix<int>({70, 130});
  expect_same(launch_as<misfit>("", 2, upload(a), upload(b), upload(c)),
              fold(70L * 130, 0L, [&](index_t at) {
                return std::abs(
                    fold(9, 0L, [&](index_t k) { return a(at / 130, k) * b(k, at % 130); }) -
                    c.elements[at]);
              }));
}

AXLE_KERNEL auto shifted_product(ax::in<double, 2> a, ax::in<double, 2> b) {
  return ax::reshape(ax::matmul(a - 1, ax::transpose(ax::abs(b))), -1);
}

TEST(a_large_product_stores_its_factors_first) {
  for (const index_t rows : {511, 512}) {
    const auto a = random_matrix<double>({rows, 3}), b = random_matrix<double>({513, 3});
    expect_each(ax::launch<shifted_product>(upload(a), upload(b)), rows * 513, [&](index_t at) {
      return fold(3, 0.0,
                  [&](index_t k) { return (a(at / 513, k) - 1) * std::abs(b(at % 513, k)); });
    });
  }
}
