// 16-bit floats, and structs like CUDA's vector types.
// RUN: %on-every-device execution-half

#include "Check.h"

using ax::bfloat16;
using ax::half;

static_assert(sizeof(half) == 2 && std::is_trivial_v<bfloat16>);
static_assert(std::is_same_v<decltype(half{} * half{}), half>);
static_assert(std::is_same_v<decltype(2 * bfloat16{} + 1), bfloat16>);
static_assert(std::is_same_v<decltype(half{} + 1.0f), float>);
static_assert(std::is_same_v<decltype(half{} + bfloat16{}), float>);
static_assert(half(1).bits() == 0x3c00 && bfloat16(-2).bits() == 0xc000);
static_assert(std::numeric_limits<half>::max() == 65504);
static_assert(std::numeric_limits<half>::denorm_min() == 0x1p-24f);
static_assert(std::numeric_limits<bfloat16>::min() == std::numeric_limits<float>::min());
static_assert(half(1024) / 131072 == 0x1p-7f && 131072 / half(1024) == 128);
// Just past a tie, by less than a double holds.
static_assert(bfloat16((1LL << 62) + (1LL << 54) + 1) == 0x1.02p62f);
static_assert(bfloat16(-(1LL << 62) - (1LL << 54) - 1) == -0x1.02p62f);
static_assert(half(1 + 0x1p-11L + std::numeric_limits<long double>::epsilon()) == 1 + 0x1p-10f);

template <class T> AXLE_KERNEL auto convert(ax::in<T> x, ax::in<float> f, ax::in<double> d) {
  return std::tuple{ax::cast<float>(x), ax::cast<T>(f), ax::cast<T>(d)};
}

// Every value, and the points at and beside the tie between it and the next.
template <class T> void check_conversions() {
  const index_t n = 1 << 16, largest = std::numeric_limits<T>::max().bits();
  auto value = [](index_t i) { return T::from_bits(static_cast<std::uint16_t>(i)); };
  auto tie = [&](index_t i) {
    const index_t below = (i & 0x7fff) == largest ? i - 1 : i;
    return double{value(i)} + (double{value(below + 1)} - double{value(below)}) / 2;
  };
  auto near_tie = [&]<class F>(F, index_t i) {
    const F at = (i & 0x7fff) > largest ? F{value(i)} : static_cast<F>(tie(i));
    return i % 3 == 0 || !std::isfinite(at) ? at : std::nextafter(at, i % 3 == 1 ? 0 : 2 * at);
  };
  const auto f = generate(n, [&](index_t i) { return near_tie(0.0f, i); });
  const auto d = generate(n, [&](index_t i) { return near_tie(0.0, i); });
  auto [wide, from_float, from_double] = ax::launch<convert<T>>(generate(n, value), f, d);
  expect_each(wide, n, [&](index_t i) { return float{value(i)}; });
  const host<T> a = download(from_float), b = download(from_double);
  for (index_t i = 0; i < n; ++i) {
    const bool up = (i & 0x7fff) <= largest && (i % 3 == 0 ? i % 2 == 1 : i % 3 == 2);
    expect_same<float>(a[i], value(i + up));
    expect_same<float>(b[i], value(i + up));
  }
}

TEST(half_conversions) { check_conversions<half>(); }
TEST(bfloat16_conversions) { check_conversions<bfloat16>(); }

template <class T> AXLE_KERNEL auto compute(ax::in<T> x, ax::in<T> y, ax::in<float> f) {
  return std::tuple{ax::where(x < y, -x / y, ax::sqrt(ax::maximum(x, y)) + 1), x * 0.1, x + f,
                    ax::sum(x), ax::cumsum(x)};
}

template <class T> void check_arithmetic() {
  const index_t n = 3001;
  const auto x = integers<T>(n, 0, 9), y = uniform<T>(n, 1, 9);
  const auto f = uniform<float>(n, 0, 1);
  auto [mixed, scaled, wide, total, running] = ax::launch<compute<T>>(x, y, f);
  expect_each(mixed, n, [&](index_t i) {
    return x[i] < y[i] ? -x[i] / y[i] : T(std::sqrt(float{x[i]})) + 1;
  });
  expect_each(scaled, n, [&](index_t i) { return T(x[i] * 0.1f); });
  expect_each(wide, n, [&](index_t i) { return x[i] + f[i]; });
  float want = 0;
  expect_each(running, n, [&](index_t i) { return T(want += x[i]); });
  expect_same(total, want);
}

TEST(half_arithmetic) { check_arithmetic<half>(); }
TEST(bfloat16_arithmetic) { check_arithmetic<bfloat16>(); }

AXLE_KERNEL auto beside_scalars(ax::in<half> x, ax::in<int> counts, ax::inout<half> y) {
  ax::scatter_add(y, counts * 0, -70000.0f / 128);
  return std::tuple{x / ax::sum(x), x * 1e-8,
                    x / counts,     ax::fma(x, 128, -131000),
                    x == 1024.1,    ax::recurrence(1 + 0x1p-11, x * 0, 1024)};
}

TEST(arithmetic_does_not_round_a_scalar_first) {
  const index_t n = 128;
  host<half> y{65504};
  auto [share, small, by_integers, fused, equal, grown] = ax::launch<beside_scalars>(
      generate(n, [](index_t) { return half(1024); }), integers<int>(n, 1 << 17, 1 << 17), y);
  expect_each(share, n, [](index_t) { return half(0x1p-7); });
  expect_each(small, n, [](index_t) { return half(1024e-8); });
  expect_each(by_integers, n, [](index_t) { return half(0x1p-7); });
  expect_each(fused, n, [](index_t) { return half(72); });
  expect_each(equal, n, [](index_t) { return true; });
  expect_same(download(grown)[n - 1], half(1024 * std::pow(1 + 0x1p-11, n)));
  expect_same(y[0], half(65504 - 70000));
}

AXLE_KERNEL auto step_down(ax::in<half> x) {
  return std::tuple{ax::nextafter(x, -4), ax::isnormal(x)};
}

TEST(neighbours_and_classes_follow_the_format) {
  auto [next, normal] = ax::launch<step_down>(host<half>{1, 0, -1, -4, -5, 0x1p-15, inf});
  expect_elements(next, {1 - 0x1p-11, -0x1p-24, -1 - 0x1p-10, -4, -5 + 0x1p-8, 0x1.ffp-16, 65504});
  expect_elements(normal, {true, false, true, true, true, false, false});
}

AXLE_KERNEL auto column_sums(ax::in<half, 2> x) { return ax::sum(x, ax::axis<0>); }

AXLE_KERNEL auto beyond_halves(ax::in<half> x, ax::in<bfloat16> large, bfloat16 scale) {
  auto quotient = [](half a, bfloat16 b) { return half(float{a} / float{b}); };
  return std::tuple{ax::cast<float>(x * scale), ax::cast<float>(ax::map(quotient, x, large)),
                    ax::cast<float>(ax::cast<half>(ax::cast<double>(large) - ax::cast<double>(x))),
                    float{half(float{x(0)} * float{scale})}};
}

TEST(a_bfloat16_keeps_its_range_where_the_result_is_a_half) {
  const auto [product, quotient, difference, single] = ax::launch<beyond_halves>(
      host<half>{half(0x1p-10f), half(32768.0f)},
      host<bfloat16>{bfloat16(0x1p-25f), bfloat16(65536.0f)}, bfloat16(0x1p20f));
  expect_elements(product, {1024, inf});
  expect_elements(quotient, {32768, 0.5f});
  expect_elements(difference, {-0x1p-10f, 32768});
  expect_same(single, 1024.0f);
}

TEST(sums_accumulate_in_float) {
  const ax::array<half, 2> ones(std::vector<half>(6000, 1), 3000, 2);
  expect_elements(ax::launch<column_sums>(ones), {3000, 3000});
}

struct alignas(8) float2 {
  float x, y;
};
struct float3 {
  float x, y, z;
};
struct alignas(16) float4 {
  float x, y, z, w;
};

// CUDA's have no operators, so programs bring their own.
float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }

AXLE_KERNEL auto vectors(ax::in<float2> a, ax::in<float3> b, float2 shift) {
  auto join = [](float2 p, float3 q) { return float4{p.x, p.y, q.x, q.z}; };
  return std::tuple{ax::map(join, a + shift, b), ax::sum(a)};
}

TEST(vector_structs) {
  const index_t n = 1003;
  const auto a = generate(n, [](index_t i) { return float2{float(i), 1}; });
  const auto b = generate(n, [](index_t i) { return float3{2, 3, float(-i)}; });
  auto [joined, total] = ax::launch<vectors>(a, b, float2{1, 2});
  const host<float4> got = download(joined);
  for (index_t i = 0; i < n; ++i)
    expect(got[i].x == float(i + 1) && got[i].y == 3 && got[i].z == 2 && got[i].w == float(-i));
  expect(total.x == 1003 * 501 && total.y == 1003);
}
