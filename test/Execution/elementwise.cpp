// Operators, casts and the rules for their element types.
// RUN: %on-every-device execution-elementwise

#include "Check.h"

#include <algorithm>
#include <climits>

using std::int16_t, std::int64_t, std::int8_t, std::uint32_t, std::uint8_t;

AXLE_KERNEL void saxpy(float a, ax::in<float> x, ax::inout<float> y) { y = a * x + y; }

TEST(saxpy) {
  for (index_t n : sizes()) {
    auto x = integers<float>(n, -999, 999), y = integers<float>(n, -999, 999);
    auto result = upload(y);
    ax::launch<saxpy>(3.0f, x, result);
    expect_each(result, n, [&](index_t i) { return 3 * x[i] + y[i]; });
  }
}

template <class T> AXLE_KERNEL auto arithmetic(ax::in<T> a, ax::in<T> b) {
  return std::tuple{a + b, a - b, a * b, a / b, -a, +a};
}

template <class T> void check_arithmetic() {
  for (index_t n : sizes()) {
    auto a = integers<T>(n, -128, 127), b = integers<T>(n, 1, 127);
    auto [sum, difference, product, quotient, minus, plus] = ax::launch<arithmetic<T>>(a, b);
    expect_each(sum, n, [&](index_t i) { return a[i] + b[i]; });
    expect_each(difference, n, [&](index_t i) { return a[i] - b[i]; });
    expect_each(product, n, [&](index_t i) { return a[i] * b[i]; });
    expect_each(quotient, n, [&](index_t i) { return a[i] / b[i]; });
    expect_each(minus, n, [&](index_t i) { return -a[i]; });
    expect_each(plus, n, [&](index_t i) { return +a[i]; });
  }
}

TEST(arithmetic_on_int8) { check_arithmetic<int8_t>(); }
TEST(arithmetic_on_int64) { check_arithmetic<int64_t>(); }
TEST(arithmetic_on_float) { check_arithmetic<float>(); }
TEST(arithmetic_on_double) { check_arithmetic<double>(); }

AXLE_KERNEL auto compare(ax::in<float> a, ax::in<float> b) {
  return std::tuple{a == b, a != b, (a < b), a <= b, (a > b), a >= b};
}

TEST(comparisons) {
  const float values[] = {-inf, -1, -0.0f, 0, 1, inf, not_a_number};
  auto pick = [&](index_t) { return values[random_bits() % 7]; };
  for (index_t n : sizes()) {
    auto a = generate(n, pick), b = generate(n, pick);
    auto [eq, ne, lt, le, gt, ge] = ax::launch<compare>(a, b);
    expect_each(eq, n, [&](index_t i) { return a[i] == b[i]; });
    expect_each(ne, n, [&](index_t i) { return a[i] != b[i]; });
    expect_each(lt, n, [&](index_t i) { return a[i] < b[i]; });
    expect_each(le, n, [&](index_t i) { return a[i] <= b[i]; });
    expect_each(gt, n, [&](index_t i) { return a[i] > b[i]; });
    expect_each(ge, n, [&](index_t i) { return a[i] >= b[i]; });
  }
}

AXLE_KERNEL auto bits(ax::in<int16_t> a, ax::in<uint8_t> b) {
  return std::tuple{a & b, a | b, a ^ b, ~a, a << (b % 16), a >> (b % 16), a % (b + 1)};
}

TEST(bit_operators) {
  for (index_t n : sizes()) {
    auto a = integers<int16_t>(n, -32768, 32767);
    auto b = integers<uint8_t>(n, 0, 255);
    auto [both, either, one, flipped, left, right, rest] = ax::launch<bits>(a, b);
    expect_each(both, n, [&](index_t i) { return a[i] & b[i]; });
    expect_each(either, n, [&](index_t i) { return a[i] | b[i]; });
    expect_each(one, n, [&](index_t i) { return a[i] ^ b[i]; });
    expect_each(flipped, n, [&](index_t i) { return ~a[i]; });
    expect_each(left, n, [&](index_t i) { return a[i] << (b[i] % 16); });
    expect_each(right, n, [&](index_t i) { return a[i] >> (b[i] % 16); });
    expect_each(rest, n, [&](index_t i) { return a[i] % (b[i] + 1); });
  }
}

AXLE_KERNEL auto logic(ax::in<bool> p, ax::in<bool> q, ax::in<int> k) {
  return std::tuple{p & q, p | q, p ^ q, ~p, p && k, k || q, !k, p + q};
}

TEST(logic_gives_bools) {
  for (index_t n : sizes()) {
    auto p = integers<bool>(n, 0, 1), q = integers<bool>(n, 0, 1);
    auto k = integers<int>(n, 0, 2);
    auto [both, either, one, flipped, with_k, or_k, not_k, total] = ax::launch<logic>(p, q, k);
    expect_each(both, n, [&](index_t i) { return p[i] && q[i]; });
    expect_each(either, n, [&](index_t i) { return p[i] || q[i]; });
    expect_each(one, n, [&](index_t i) { return p[i] != q[i]; });
    expect_each(flipped, n, [&](index_t i) { return !p[i]; });
    expect_each(with_k, n, [&](index_t i) { return p[i] && k[i] != 0; });
    expect_each(or_k, n, [&](index_t i) { return k[i] != 0 || q[i]; });
    expect_each(not_k, n, [&](index_t i) { return k[i] == 0; });
    expect_each(total, n, [&](index_t i) { return p[i] + q[i]; });
  }
}

AXLE_KERNEL auto undefined_in_cpp(ax::in<int> a, ax::in<int> b) {
  return std::tuple{a + b, a * b, a / b, a % b, a + 1 > a, ax::abs(a)};
}

TEST(overflow_wraps_and_division_by_zero_gives_zero) {
  const host<int> a{INT_MAX, INT_MIN, 7, -7}, b{2, -1, 0, 2};
  auto [sum, product, quotient, rest, grows, magnitude] = ax::launch<undefined_in_cpp>(a, b);
  expect_elements(sum, {INT_MIN + 1, INT_MAX, 7, -5});
  expect_elements(product, {-2, INT_MIN, 0, -14});
  expect_elements(quotient, {INT_MAX / 2, INT_MIN, 0, -3});
  expect_elements(rest, {1, 0, 0, -1});
  expect_elements(grows, {false, true, true, true});
  expect_elements(magnitude, {INT_MAX, INT_MIN, 7, 7});
}

AXLE_KERNEL auto mix_types(ax::in<float> f, ax::in<double> d, ax::in<int> k, ax::in<uint32_t> u) {
  return std::tuple{f * 0.1, f + d, k * 0.5, k + f, k + u, ax::iota(k.size()) * 0.5, f == 0.1};
}

TEST(mixed_types) {
  const index_t n = 1001;
  auto f = uniform<float>(n, -9, 9);
  auto d = uniform<double>(n, -9, 9);
  auto k = integers<int>(n, -99, 99);
  auto u = integers<uint32_t>(n, 0, 99);
  f[7] = 0.1f;
  auto [scaled, wide, halved, floating, wrapped, steps, tenth] = ax::launch<mix_types>(f, d, k, u);
  expect_each(scaled, n, [&](index_t i) { return f[i] * 0.1f; });
  expect_each(wide, n, [&](index_t i) { return f[i] + d[i]; });
  expect_each(halved, n, [&](index_t i) { return k[i] * 0.5; });
  expect_each(floating, n, [&](index_t i) { return static_cast<float>(k[i]) + f[i]; });
  expect_each(wrapped, n, [&](index_t i) { return k[i] + u[i]; });
  expect_each(steps, n, [&](index_t i) { return static_cast<double>(i) / 2; });
  expect_each(tenth, n, [&](index_t i) { return i == 7; });
}

AXLE_KERNEL auto casts(ax::in<float> x) {
  return std::tuple{ax::cast<int>(x), ax::cast<uint8_t>(x), ax::cast<bool>(x), ax::cast<double>(x)};
}

TEST(casts_truncate_and_saturate) {
  const host<float> x{2.75f, -2.75f, 0, 300, -inf, not_a_number};
  auto [ints, bytes, bools, doubles] = ax::launch<casts>(x);
  expect_elements(ints, {2, -2, 0, 300, INT_MIN, 0});
  expect_elements(bytes, {2, 0, 0, 255, 0, 0});
  expect_elements(bools, {true, true, false, true, true, true});
  expect_each(doubles, 6, [&](index_t i) { return double{x[i]}; });
}

AXLE_KERNEL void convert_on_store(ax::in<int> k, ax::out<int8_t> narrow, ax::out<double> wide) {
  narrow = k;
  wide = k;
}

TEST(stores_convert) {
  for (index_t n : sizes()) {
    auto k = integers<int>(n, -999, 999);
    host<int8_t> narrow(n);
    host<double> wide(n);
    ax::launch<convert_on_store>(k, narrow, wide);
    expect_each(narrow, n, [&](index_t i) { return static_cast<int8_t>(k[i]); });
    expect_each(wide, n, [&](index_t i) { return static_cast<double>(k[i]); });
  }
}

AXLE_KERNEL auto choose(ax::in<float> a, ax::in<float> b) {
  return std::tuple{ax::where(a < b, a, 0.5), ax::minimum(a, b), ax::maximum(a, b),
                    ax::clamp(a, -1, 2)};
}

TEST(choices_propagate_nan) {
  const host<float> a{-3, 5, not_a_number, 1}, b{4, -6, 0, not_a_number};
  auto [picked, low, high, clamped] = ax::launch<choose>(a, b);
  expect_elements(picked, {-3, 0.5f, 0.5f, 0.5f});
  expect_elements(low, {-3, -6, not_a_number, not_a_number});
  expect_elements(high, {4, 5, not_a_number, not_a_number});
  expect_elements(clamped, {-1, 2, not_a_number, 1});
}

AXLE_KERNEL void compound(ax::inout<int> y, ax::in<int> x) {
  y += x;
  y *= 5;
  y -= 3;
  y <<= 2;
  y ^= x;
  y /= 3;
  y |= 64;
  y >>= 1;
  y &= 0xfff;
  y %= 1000;
}

TEST(compound_assignments) {
  for (index_t n : some_sizes()) {
    auto x = integers<int>(n, -999, 999), y = integers<int>(n, -999, 999);
    auto result = upload(y);
    ax::launch<compound>(result, x);
    expect_each(result, n, [&](index_t i) {
      const int mixed = ((((y[i] + x[i]) * 5 - 3) << 2) ^ x[i]) / 3;
      return (((mixed | 64) >> 1) & 0xfff) % 1000;
    });
  }
}

AXLE_KERNEL auto sources(index_t n, short value, float low, float high) {
  return std::tuple{ax::iota(n), ax::full(value, n), ax::linspace(low, high, n),
                    ax::linspace(0, 3, n)};
}

TEST(sources) {
  for (index_t n : sizes()) {
    auto [counted, filled, floats, doubles] = ax::launch<sources>(n, short{-7}, -1.0f, 0.3f);
    auto share = [=](index_t i) { return double(i) / double(std::max<index_t>(n - 1, 1)); };
    expect_each(counted, n, [](index_t i) { return i; });
    expect_each(filled, n, [](index_t) { return short{-7}; });
    expect_each_near(floats, n, 1e-6, [&](index_t i) { return 1.3 * share(i) - 1; });
    expect_each_near(doubles, n, 1e-15, [&](index_t i) { return 3 * share(i); });
    if (n > 1)
      expect_same(download(floats)[n - 1], 0.3f);
  }
}
