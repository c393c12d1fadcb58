// The manual's rules, in the corners where they are easily lost.
// RUN: %on-every-device execution-rules

#include "Check.h"

#include <functional>

using int128 = __int128;
using uint128 = unsigned __int128;

static long add_wide(long a, long b) { return a + b; }

AXLE_KERNEL auto accumulators(ax::in<int> x) {
  auto wrap = [](std::uint8_t a, std::uint8_t b) { return a + b; };
  return std::tuple{ax::scan(x, [](long a, long b) { return a + b; }),
                    ax::scan(x, add_wide, ax::segments{ax::iota(x.size()) == 1}),
                    ax::scan(x > 0, std::plus<int>{}),
                    ax::scan(x > 0, std::bit_xor<>{}),
                    ax::scan(x, wrap),
                    ax::exclusive_scan(x, 1, wrap),
                    ax::reduce(x, 1, wrap)};
}

TEST(the_parameters_type_is_the_accumulators) {
  const int large = 0x7fffffff;
  const auto [wide, restarted, ranks, generic, wrapped, before, all] =
      ax::launch<accumulators>(host<int>{large, large, large});
  expect_elements(wide, host<long>{large, 2L * large, 3L * large});
  expect_elements(restarted, host<long>{large, large, 2L * large});
  expect_elements(ranks, host<int>{1, 2, 3});
  expect_elements(generic, host<bool>{true, false, true});
  expect_elements(wrapped, host<std::uint8_t>{255, 254, 253});
  expect_elements(before, host<int>{1, 0, 255});
  expect_same(all, 254);
}

constexpr int128 highest = int128(~uint128{0} >> 1), lowest = -highest - 1, far = int128{1} << 64;
static_assert(ax::bfloat16((far << 8) + far + 1) == 0x1.02p72f);
static_assert(ax::bfloat16(-(far << 58) - (far << 50) - 1) == -0x1.02p122f);

AXLE_KERNEL auto wide_operators(ax::in<int128> a, ax::in<int128> b) {
  return std::tuple{a / b, a % b, a << b, a >> b, a + a, ax::abs(a)};
}

TEST(operators_on_128_bits) {
  const auto [quotient, rest, left, right, twice, size] = ax::launch<wide_operators>(
      host<int128>{5, lowest, 5, -5, highest}, host<int128>{0, -1, 130, far + 1, 126});
  expect_elements(quotient, {0, lowest, 0, 0, highest / 126});
  expect_elements(rest, {0, 0, 5, -5, highest % 126});
  expect_elements(left, {5, 0, 0, 0, lowest / 2});
  expect_elements(right, {5, -1, 0, -1, 1});
  expect_elements(twice, {10, 0, 10, -10, -2});
  expect_elements(size, {5, lowest, 5, 5, highest});
}

AXLE_KERNEL auto wide_casts(ax::in<float> x) {
  return std::pair{ax::cast<int128>(x), ax::cast<uint128>(x)};
}

TEST(casts_to_128_bits_saturate) {
  const auto [with_sign, without] =
      ax::launch<wide_casts>(host<float>{inf, -inf, not_a_number, 0x1p127f, -0x1p64f});
  expect_elements(with_sign, {highest, lowest, 0, highest, -far});
  expect_elements(without, {~uint128{0}, 0, 0, uint128{1} << 127, 0});
}

AXLE_KERNEL auto wide_folds(ax::in<int128> x) {
  return std::tuple{ax::sum(x), ax::mean(x - far), ax::var(x)};
}
AXLE_KERNEL auto wide_indices(ax::in<int> x, ax::in<int128> at) { return x[at]; }

TEST(folds_and_indices_of_128_bits) {
  expect(ax::launch<wide_folds>(host<int128>{far, far + 1}) == std::tuple(2 * far + 1, 0.5, 0.25));
  const host<int> x{7, 8};
  expect_elements(ax::launch<wide_indices>(x, host<int128>{1}), {8});
  expect_error(ax::errc::index, [&] { download(ax::launch<wide_indices>(x, host<int128>{far})); });
}

AXLE_KERNEL void wide_scatter(ax::inout<int128> y, ax::in<int> at, ax::in<int128> terms) {
  ax::scatter_add(y, at, terms);
}

TEST(scattered_sums_of_128_bits_carry) {
  host<int128> y{far - 1, 0};
  ax::launch<wide_scatter>(y, host<int>{0, 1, 0, 1}, host<int128>{1, -3, far, 1});
  expect_elements(y, {2 * far, -2});
}

template <auto Kernel, class... Arguments>
void expect_error_at(int line, ax::errc code, Arguments &&...arguments) {
  const std::string message = expect_error(code, [&] {
    ax::launch<Kernel>(arguments...);
    ax::stream::borrow(nullptr).synchronize();
  });
  if (message.find(" at ") == std::string::npos || !message.ends_with("rules.cpp:" + show(line)))
    fail("the wrong line: " + message, place::current());
}

constexpr int first_line = __LINE__ + 1;
AXLE_KERNEL void unused_counts(ax::in<int> x) { (void)ax::bincount(x, 1); }
AXLE_KERNEL void unused_selected_counts(ax::in<int> x) { (void)ax::bincount(x[x > 1], 1); }
AXLE_KERNEL void overwritten_sums(ax::in<int> x, ax::inout<short> y) {
  ax::scatter_add(y, x, 1);
  y = 0;
}

TEST(a_bad_index_is_an_error_though_nothing_reads_the_result) {
  const host<int> x{1, 2};
  expect_error_at<unused_counts>(first_line, ax::errc::index, x);
  expect_error_at<unused_selected_counts>(first_line + 1, ax::errc::index, x);
  expect_error_at<overwritten_sums>(first_line + 3, ax::errc::index, x, host<short>(2));
}

constexpr int extremes_line = __LINE__ + 2;
AXLE_KERNEL index_t extremes(ax::in<int> x) {
  const int least = ax::min(x[x > 0]);
  return least + ax::argmax(x[x < 0], ax::axis<0>);
}

TEST(an_empty_selection_is_reported_with_its_line) {
  expect_error_at<extremes>(extremes_line, ax::errc::empty, host<int>{-1});
  expect_error_at<extremes>(extremes_line + 1, ax::errc::empty, host<int>{1});
}
