// The C++ that a kernel may use, the ways to declare one, and what it may return.
// RUN: %on-every-device execution-functions

#include "Check.h"

#include <algorithm>
#include <array>

static int collatz_steps(int start) {
  int steps = 0;
  for (long value = start; value != 1; ++steps)
    value = value % 2 == 0 ? value / 2 : 3 * value + 1;
  return steps;
}

constexpr int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};

static int with_local_array(int k) {
  std::array<int, 6> digits{};
  for (int rest = k; rest > 0; rest /= 6)
    digits[rest % 6] += primes[rest % 8];
  switch (k % 3) {
  case 0:
    return digits[k % 6];
  case 1:
    return *std::max_element(digits.begin(), digits.end());
  default:
    return std::min(digits[0], digits[5]);
  }
}

AXLE_KERNEL auto control_flow(ax::in<int> k) {
  return std::pair{ax::map(collatz_steps, k), ax::map(&with_local_array, k)};
}

TEST(functions_hold_any_control_flow) {
  for (index_t n : some_sizes()) {
    auto k = integers<int>(n, 1, 999);
    auto [steps, digits] = ax::launch<control_flow>(k);
    expect_each(steps, n, [&](index_t i) { return collatz_steps(k[i]); });
    expect_each(digits, n, [&](index_t i) { return with_local_array(k[i]); });
  }
}

struct settings {
  char mode;
  double gain;
  std::array<short, 3> bias;
};

AXLE_KERNEL void captures(ax::in<int> a, ax::in<int> b, const settings &s, int shift, bool negate,
                          ax::out<double> y) {
  int offset = shift * 2;
  if (s.mode == 'x')
    offset += 100;
  auto f = [&s, offset](int p, auto q, int r) { return s.gain * p + s.bias[q] + offset + r; };
  offset = -1;
  y = ax::map(f, a, b, offset) * (negate ? -1 : 1);
}

TEST(captures_and_scalar_branches) {
  for (index_t n : some_sizes()) {
    auto a = integers<int>(n, 0, 99), b = integers<int>(n, 0, 2);
    host<double> y(n);
    ax::launch<captures>(a, b, settings{'x', 0.5, {1, 20, 300}}, 4, true, y);
    const int bias[] = {1, 20, 300};
    expect_each(y, n, [&](index_t i) { return -(0.5 * a[i] + bias[b[i]] + 107); });
    ax::launch<captures>(a, b, settings{'y', 2, {}}, 4, false, y);
    expect_each(y, n, [&](index_t i) { return 2.0 * a[i] + 7; });
  }
}

static ax::expr<int> rank_in(ax::expr<float> sorted, ax::expr<float> x) {
  return ax::map(
      [&](float value) {
        index_t low = 0, high = sorted.size();
        while (low < high) {
          const index_t middle = (low + high) / 2;
          if (sorted(middle) < value)
            low = middle + 1;
          else
            high = middle;
        }
        return static_cast<int>(low);
      },
      x);
}

AXLE_KERNEL auto look_up(ax::in<float> table, ax::in<float> x) {
  auto ranks = rank_in(table, x);
  return std::pair{ranks, ax::map([=](int i) { return table(i); }, ranks)};
}

TEST(tables) {
  auto table = generate(101, [](index_t i) { return static_cast<float>(i * i); });
  for (index_t n : some_sizes()) {
    auto x = uniform<float>(n, 0, 9999);
    auto above = [&](index_t i) { return std::lower_bound(table.begin(), table.end(), x[i]); };
    auto [ranks, values] = ax::launch<look_up>(table, x);
    expect_each(ranks, n, [&](index_t i) { return static_cast<int>(above(i) - table.begin()); });
    expect_each(values, n, [&](index_t i) { return *above(i); });
  }
}

struct particle {
  char kind;
  double mass;
  float speed;
  double momentum() const { return mass * speed; }
  bool operator==(const particle &) const = default;
};

struct accelerate {
  float by;
  particle operator()(particle p) const { return {p.kind, p.mass, p.speed + by}; }
};

AXLE_KERNEL auto members(ax::inout<particle> p, accelerate step) {
  p = ax::map(step, p);
  return std::pair{ax::map(&particle::kind, p), ax::map(&particle::momentum, p)};
}

TEST(padded_structs_and_pointers_to_members) {
  for (index_t n : some_sizes()) {
    auto p = generate(n, [](index_t i) { return particle{char(i), double(i), float(i % 7)}; });
    auto [kinds, momenta] = ax::launch<members>(p, accelerate{2});
    expect_each(p, n, [](index_t i) { return particle{char(i), double(i), float(i % 7 + 2)}; });
    expect_each(kinds, n, [](index_t i) { return char(i); });
    expect_each(momenta, n, [](index_t i) { return double(i * (i % 7 + 2)); });
  }
}

template <int Degree, class T> ax::expr<T> horner(ax::expr<T> x) {
  ax::expr<T> total = x;
  for (int k = 1; k < Degree; ++k)
    total = total * x + k;
  return total;
}

namespace outer::inner {
template <class T, int Degree> AXLE_KERNEL void polynomial(ax::in<T> x, ax::out<T> y) {
  y = horner<Degree>(x);
}
} // namespace outer::inner

TEST(templates_helpers_and_constant_loops) {
  host<int> ints(3);
  ax::launch<outer::inner::polynomial<int, 3>>(host<int>{0, 1, 10}, ints);
  expect_elements(ints, {2, 4, 1012});
  host<double> doubles(2);
  ax::launch<outer::inner::polynomial<double, 5>>(host<double>{10, -1}, doubles);
  expect_elements(doubles, {101234, 1});
}

AXLE_KERNEL void twice(ax::inout<int> x);
static AXLE_KERNEL void eightfold(ax::inout<int> x) {
  for (int k = 0; k < 3; ++k)
    twice(x);
}
AXLE_KERNEL void twice(ax::inout<int> x) { x *= 2; }

TEST(a_kernel_calls_another) {
  host<int> x{1, -2};
  ax::launch<eightfold>(x);
  ax::launch<twice>(x);
  expect_elements(x, {16, -32});
}

AXLE_KERNEL void add_one_in_two_steps(ax::in<int> x, ax::out<int> y) {
  y = 0;
  y = x + 1;
}
AXLE_KERNEL void pass_as_inputs(ax::inout<int> x, ax::out<int> y) {
  add_one_in_two_steps(x, x);
  add_one_in_two_steps(ax::flip(x * 10), y);
}

TEST(a_called_kernel_takes_any_array_as_its_input) {
  host<int> x{1, 2}, y(2);
  ax::launch<pass_as_inputs>(x, y);
  expect_elements(x, {2, 3});
  expect_elements(y, {31, 21});
}

// These have the names of functions in axle::detail, and would be the worse match.
template <class T> ax::expr<T> widen(ax::expr<T> x) { return x * 2; }
static index_t magnitude(ax::view<const int> x) { return -x.size(); }

namespace geometry {
struct length {
  int metres;
  auto operator<=>(const length &) const = default;
};
// And these would be the better match for Axle's own calls.
template <class U> U convert(const length &) = delete;
bool is_nan(const length &) = delete;
void put(std::byte *, const length &) = delete;
} // namespace geometry

AXLE_KERNEL auto namesakes(ax::in<int> x, ax::in<geometry::length> d) {
  return std::pair{ax::sum(widen(x)), ax::max(ax::where(x > 1, d, geometry::length{0})).metres};
}

TEST(names_of_helpers_do_not_clash) {
  const ax::array<int> x(host<int>{1, 2});
  const auto [total, longest] = ax::launch<namesakes>(x, host<geometry::length>{{9}, {7}});
  expect(total == 6 && longest == 7);
  expect_same(magnitude(x), index_t{-2});
}

AXLE_KERNEL int overloaded(ax::in<int>) { return 1; }
AXLE_KERNEL int overloaded(ax::in<float> x) { return static_cast<int>(x.extent(0)); }

TEST(overloads) {
  expect_same(ax::launch<static_cast<int (*)(ax::in<int>)>(overloaded)>(host<int>(5)), 1);
  expect_same(ax::launch<static_cast<int (*)(ax::in<float>)>(overloaded)>(host<float>(5)), 5);
}

AXLE_KERNEL double scalars_alone(double a, unsigned char b) { return ax::sqrt(a) + b; }

TEST(a_kernel_without_arrays) {
  expect_same(ax::launch<scalars_alone>(6.25, static_cast<unsigned char>(200)), 202.5);
}

struct report {
  bool positive;
  double norm;
  std::array<index_t, 2> ends;
};

AXLE_KERNEL report summarize(ax::in<double> x) {
  return {ax::all(x > 0), ax::sqrt(ax::sum(x * x)), {ax::argmin(x), x.size()}};
}

TEST(returns_a_struct) {
  const report got = ax::launch<summarize>(host<double>{12, 3, 4});
  expect(got.positive);
  expect_same(got.norm, 13.0);
  expect(got.ends == std::array<index_t, 2>{1, 3});
}

AXLE_KERNEL std::tuple<ax::expr<int>, char, ax::expr<int>, std::int64_t, ax::expr<int>>
mixture(ax::in<int> x) {
  auto next = x + 1;
  return {next, 'k', x, ax::sum(x), next};
}

TEST(returns_values_and_arrays_of_their_own) {
  auto x = upload(host<int>{4, 5});
  auto [next, letter, unchanged, total, again] = ax::launch<mixture>(x);
  ax::launch<twice>(x);
  ax::launch<twice>(again);
  expect_elements(next, {5, 6});
  expect_same(letter, 'k');
  expect_elements(unchanged, {4, 5});
  expect_same(total, std::int64_t{9});
  expect_elements(again, {10, 12});
}

AXLE_KERNEL ax::expr<float, 0> rank_zero(ax::in<float, 0> scale, ax::inout<float> x,
                                         ax::inout<int, 0> calls, ax::out<float, 0> total) {
  const float factor = scale;
  x *= scale;
  calls += 1;
  total = ax::sum(x) + factor;
  return scale * 2;
}

TEST(rank_zero_arrays) {
  for (index_t n : some_sizes()) {
    auto x = upload(generate(n, [](index_t) { return 1.0f; }));
    auto scale = upload(host<float>{3});
    const ax::view<float, 0> scale_view(scale.data());
    ax::array<int, 0> calls;
    ax::array<float, 0> total;
    ax::launch<rank_zero>(scale_view, x, calls, total);
    expect_same(ax::launch<rank_zero>(scale_view, x, calls, total).item(), 6.0f);
    expect_same(calls.item(), 2);
    expect_same(total.item(), static_cast<float>(9 * n + 3));
  }
}
