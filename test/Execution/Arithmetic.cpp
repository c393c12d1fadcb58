// The elementwise operations of numeric.h, `diff` and `interpolate`.
// RUN: %on-every-device execution-arithmetic

#include "Axes.h"

#include <axle/numeric.h>

#include <complex>

template <class T> AXLE_KERNEL auto divided(ax::in<T> a, ax::in<T> b) {
  return std::pair{ax::floor_divide(a, b), ax::mod(a, b)};
}

TEST(integers_round_down) {
  const auto [quotient, rest] = ax::launch<divided<int>>(
      upload(host<int>{7, -7, 7, -7, -6, 5, INT32_MIN}), upload(host<int>{2, 2, -2, -2, 3, 0, -1}));
  expect_elements(quotient, {3, -4, -4, 3, -2, 0, INT32_MIN});
  expect_elements(rest, {1, 1, -1, -1, 0, 0, 0});
}

TEST(floats_round_down) {
  const float nan = not_a_number;
  const auto [quotient, rest] =
      ax::launch<divided<float>>(upload(host<float>{-5.5f, 1, 6, -0.0f, 3, -3, inf, 1}),
                                 upload(host<float>{2, 0.1f, -3, 2, inf, inf, 2, 0}));
  expect_elements(quotient, {-3, 9, -2, -0.0f, 0, -1, nan, inf});
  expect_elements(rest, {0.5f, std::fmod(1.0f, 0.1f), -0.0f, 0, 3, inf, nan, nan});
}

AXLE_KERNEL auto raised(ax::in<long> base, ax::in<int> exponent) {
  return ax::ipow(base, exponent);
}

TEST(whole_powers_are_exact_and_wrap) {
  expect_elements(ax::launch<raised>(upload(host<long>{3, -2, 0, 2, 2, -1, -1, 1}),
                                     upload(host<int>{39, 63, 0, 64, -1, -3, -4, INT32_MIN})),
                  {4052555153018976267, INT64_MIN, 1, 0, 0, -1, 1, 1});
  expect_same(ax::ipow(10, 3), 1000);
}

AXLE_KERNEL auto signs(ax::in<float> x, ax::in<unsigned> u, ax::in<std::complex<double>> z) {
  return std::tuple{ax::sign(x),   ax::sign(u), ax::sign(z),
                    ax::square(x), ax::diff(u), ax::diff(u > 0)};
}

TEST(signs_squares_and_differences) {
  using C = std::complex<double>;
  const auto [of_float, of_unsigned, of_complex, squares, steps, changes] =
      ax::launch<signs>(upload(host<float>{-3, -0.0f, inf, not_a_number}),
                        upload(host<unsigned>{0, ~0u, 4}), upload(host<C>{C(0, -2), C()}));
  expect_elements(of_float, {-1, 0, 1, not_a_number});
  expect_elements(of_unsigned, {0, 1, 1});
  expect_elements(of_complex, {C(0, -1), C()});
  expect_elements(squares, {9, 0, inf, not_a_number});
  expect_elements(steps, {~0u, 5});
  expect_elements(changes, {true, false});
}

AXLE_KERNEL auto along_a_line(ax::in<float> x, ax::in<float> at) {
  return std::tuple{ax::interpolate(x, at), ax::interpolate(x, at, ax::wrap),
                    ax::interpolate(x, at, ax::reflect), ax::interpolate(x, at, -4)};
}

TEST(interpolation_in_each_mode) {
  const float nan = not_a_number;
  const auto [edge, wrap, reflect, filled] = ax::launch<along_a_line>(
      upload(host<float>{4, 8, 16}), upload(host<float>{0.25f, 2, -0.5f, 2.5f, 7, nan}));
  expect_elements(edge, {5, 16, 4, 16, 16, nan});
  expect_elements(wrap, {5, 16, 10, 10, 8, nan});
  expect_elements(reflect, {5, 16, 6, 12, 8, nan});
  expect_elements(filled, {5, 16, 0, 6, -4, nan});
  expect_elements(std::get<0>(ax::launch<along_a_line>(upload(host<float>{1, inf, 3}),
                                                       upload(host<float>{0, 0.5f, -inf, 1e30f}))),
                  {1, inf, 1, 3});
  expect_error(ax::errc::shape,
               [] { ax::launch<along_a_line>(ax::array<float>(0), ax::array<float>(1)); });
}

AXLE_KERNEL auto resampled(ax::in<std::uint8_t, 3> volume, ax::in<float> rows,
                           ax::in<float> columns) {
  return std::pair{ax::interpolate(volume, 0.5f, rows(slice{}, newaxis), columns),
                   ax::interpolate(volume(1), 1, 0.5)};
}

TEST(interpolation_keeps_a_linear_function) {
  const auto volume = generate(2L * 4 * 5, [](index_t at) {
    return static_cast<std::uint8_t>(at / 20 * 100 + at / 5 % 4 * 16 + at % 5 * 4);
  });
  const host<float> rows{0, 1.5f, 2.75f}, columns{0.25f, 4};
  const auto [grid, point] = ax::launch<resampled>(ax::array<std::uint8_t, 3>(volume, 2, 4, 5),
                                                   upload(rows), upload(columns));
  expect_matrix(grid, {3, 2},
                [&](index_t i, index_t j) { return 50 + 16 * rows[i] + 4 * columns[j]; });
  expect_same(point, 118.0);
}
