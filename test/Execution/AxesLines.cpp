// Lines that are read once: long rows, columns with several phases, and folds that share a pass.
// RUN: %on-every-device execution-axes-lines
// RUN: %on-sm90 AXLE_VARIANT=streamed execution-axes-lines rows

#include "Axes.h"

#include <axle/numeric.h>

#include <bit>

// In one block's shared memory, in a cluster's, and in neither; aligned and not.
static constexpr shape long_rows[] = {{5, 2051}, {3, 8192}, {3, 20001}, {2, 70003}, {1, 450001}};

template <int K, class T> AXLE_KERNEL auto shares(ax::in<T, 2> x) {
  return ax::softmax(x, axis<K>);
}

template <int K> static void check_shares(shape s) {
  const matrix<float> x{uniform<float>(s.rows * s.columns, 995, 1000), s.rows, s.columns};
  const auto y = download(ax::launch<shares<K, float>>(upload(x)));
  const index_t lines = K == 1 ? s.rows : s.columns, length = K == 1 ? s.columns : s.rows;
  for (index_t line = 0; line < lines; ++line) {
    auto at = [&](auto &of, index_t k) { return double{K == 1 ? of(line, k) : of(k, line)}; };
    const double total = fold(length, 0.0, [&](index_t k) { return std::exp(at(x, k) - 1000); });
    for (index_t k = 0; k < length; ++k)
      expect_near(at(y, k) * total / std::exp(at(x, k) - 1000), 1, 1e-5);
  }
}

TEST(softmax_of_long_rows) {
  for (const shape s : long_rows)
    check_shares<1>(s);
}

TEST(softmax_of_columns) {
  for (const shape s : {shape{5, 40}, {3001, 24}, {700, 131}})
    check_shares<0>(s);
}

AXLE_KERNEL auto log_totals(ax::in<float, 2> x) { return ax::logsumexp(x, axis<1>); }
AXLE_KERNEL auto log_pairs(ax::in<float> a, ax::in<float> b) { return ax::logaddexp(a, b); }

TEST(infinities_in_sums_of_exponentials) {
  const ax::array<float, 2> x(host<float>{-inf, -inf, inf, inf, -inf, 7, not_a_number, 1}, 4, 2);
  expect_elements(ax::launch<log_totals>(x), {-inf, inf, 7, not_a_number});
  expect_elements(download(ax::launch<shares<1, float>>(x)).elements,
                  {not_a_number, not_a_number, 0.5f, 0.5f, 0, 1, not_a_number, not_a_number});
  expect_elements(ax::launch<log_totals>(ax::array<float, 2>(1, 0)), {-inf});
  expect_elements(ax::launch<log_pairs>(upload<float>({-inf, inf, -inf, 3e38f, 1}),
                                        upload<float>({-inf, inf, 7, 3e38f, not_a_number})),
                  {-inf, inf, 7, 3e38f, not_a_number});
}

AXLE_KERNEL auto marked(ax::in<short, 2> x, ax::in<index_t> place) {
  auto before = ax::iota(x.extent(1)) < place(slice{}, newaxis);
  return ax::cast<short>(ax::where(before, ax::max(x, axis<1>, keepdims) - x, 0));
}

TEST(positions_in_rows_of_two_bytes) {
  for (const shape s : {shape{9, 64}, {5, 4099}, {4, 60001}}) {
    const auto x = random_matrix<short>(s, -9999, 9999);
    auto place = integers<index_t>(s.rows, 0, s.columns);
    place[0] = -(index_t{1} << 32) + 5, place[1] = (index_t{1} << 32) + 5;
    short peak = 0;
    expect_matrix(ax::launch<marked>(upload(x), upload(place)), s, [&](index_t i, index_t j) {
      if (j == 0)
        peak = *std::max_element(&x(i, 0), &x(i, 0) + s.columns);
      return static_cast<short>(j < place[i] ? peak - x(i, j) : 0);
    });
  }
}

template <class T> AXLE_KERNEL auto divided(ax::in<T, 2> x, ax::in<T> by) {
  return x / by(slice{}, newaxis);
}

// Any bits at all, and then numbers whose quotients come closest to a tie.
template <class T, class Bits> static void check_quotients() {
  const shape s{400, 64};
  auto any = [](index_t) { return std::bit_cast<T>(static_cast<Bits>(random_bits())); };
  matrix<T> x{generate(s.rows * s.columns, any), s.rows, s.columns};
  auto by = generate(s.rows, any);
  const T ulp = std::numeric_limits<T>::epsilon();
  for (index_t i = 0; i < 300; ++i) {
    by[i] = i < 50 ? 2 - static_cast<T>(i + 1) * ulp : uniform<T>(1, 1, 2)[0];
    for (index_t j = 0; j < s.columns; ++j)
      x(i, j) = j == 5   ? -T{}
                : j < 16 ? 2 - static_cast<T>(j) * ulp
                         : std::fma(uniform<T>(1, 1, 2)[0], by[i], ulp / 2 * by[i]);
  }
  expect_matrix(ax::launch<divided<T>>(upload(x), upload(by)), s,
                [&](index_t i, index_t j) { return x(i, j) / by[i]; });
}

TEST(a_shared_divisor_gives_rounded_quotients) {
  check_quotients<float, std::uint32_t>();
  check_quotients<double, std::uint64_t>();
}

AXLE_KERNEL auto margins(ax::in<int, 2> x) {
  auto gaps = ax::max(x, axis<1>, keepdims) - x;
  return std::tuple{gaps, ax::sum(gaps, axis<0>), ax::min(x, axis<0>)};
}

TEST(both_axes_share_a_pass) {
  for (const shape s : {shape{1, 1}, {3001, 5}, {700, 64}, {90, 1023}, {7, 9000}}) {
    const auto x = random_matrix<int>(s, -9999, 9999);
    const auto peaks = generate(
        s.rows, [&](index_t i) { return *std::max_element(&x(i, 0), &x(i, 0) + s.columns); });
    const auto [gaps, sums, least] = ax::launch<margins>(upload(x));
    expect_matrix(gaps, s, [&](index_t i, index_t j) { return peaks[i] - x(i, j); });
    expect_each(sums, s.columns, [&](index_t j) {
      return fold(s.rows, 0L, [&](index_t i) { return peaks[i] - x(i, j); });
    });
    expect_each(least, s.columns, [&](index_t j) {
      return fold(s.rows, 9999, [&](index_t i) { return x(i, j); }, std::ranges::min);
    });
  }
}

AXLE_KERNEL auto walks(ax::in<int, 2> steps, index_t day) {
  auto path = ax::cumsum(steps, axis<1>);
  return ax::min(path, axis<1>) + 100 * path(slice{}, -1) + 10000 * path(slice{}, day);
}

TEST(single_elements_of_a_scan) {
  for (const shape s : {shape{900, 3}, {200, 252}, {3, 9001}}) {
    const auto x = random_matrix<int>(s);
    expect_each(ax::launch<walks>(upload(x), s.columns / 2), s.rows, [&](index_t i) {
      long at = 0, least = x(i, 0), midway = 0;
      for (index_t j = 0; j < s.columns; ++j) {
        least = std::min(least, at += x(i, j));
        midway = j == s.columns / 2 ? at : midway;
      }
      return least + 100 * at + 10000 * midway;
    });
  }
}
