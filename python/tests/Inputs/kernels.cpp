#include <complex>

struct particle {
  float place[2];
  double mass;
  short kind;
};
struct range {
  float low, high;
};
enum class side : short { left = -1, right = 1 };

/// Adds a multiple of x to y.
AXLE_KERNEL void saxpy(float a, ax::in<float> x, ax::inout<float> y) { y += a * x; }
AXLE_KERNEL auto running(ax::in<float> x) { return std::tuple(ax::cumsum(x), ax::argmax(x)); }
AXLE_KERNEL auto row_sums(ax::in<int, 2> table) {
  return ax::sum(ax::cast<float>(table), ax::axis<1>);
}
AXLE_KERNEL auto positive(ax::in<float> x) { return x[x > 0]; }
AXLE_KERNEL auto up_to_largest(ax::in<int> x) { return ax::cast<int>(ax::iota(ax::max(x))); }
AXLE_KERNEL auto pick(ax::in<float> x, ax::in<int> at) { return x[at]; }
AXLE_KERNEL void turn(ax::inout<float> x) { x = ax::flip(x); }
AXLE_KERNEL void count_up(ax::inout<float> x, int rounds) {
  for (int i = 0; i < rounds; ++i)
    x += 1;
}
AXLE_KERNEL auto count(int n) { return ax::iota(n); }
AXLE_KERNEL auto shifted(ax::in<float> x, int rounds) {
  ax::expr<float> moved = x;
  for (int i = 0; i < rounds; ++i)
    moved = ax::roll(moved, 1) + 1;
  return moved(ax::slice{.start = 1});
}

AXLE_KERNEL range spread(ax::in<particle> all, range limits) {
  const auto x = ax::map([](particle p) { return p.place[1] * float(p.mass); }, all);
  return {std::max(ax::min(x), limits.low), std::min(ax::max(x), limits.high)};
}
AXLE_KERNEL auto ranges(ax::in<float> x) {
  return ax::map([](float e) { return range{e - 1, e + 1}; }, x);
}
AXLE_KERNEL auto echo(bool b, signed char c, unsigned long u, ax::half h, ax::bfloat16 f,
                      std::complex<float> z, side s) {
  return std::tuple(b, c, u, h, f, z, s);
}

AXLE_KERNEL int which(ax::in<float>) { return 1; }
AXLE_KERNEL int which(ax::in<float, 2>) { return 2; }
AXLE_KERNEL int which(double) { return 3; }
AXLE_KERNEL int which(int) { return 4; }

namespace geo {
template <class T, int R> AXLE_KERNEL void scale(T by, ax::inout<T, R> x) { x *= by; }
} // namespace geo

template <class T> AXLE_KERNEL T deepest_fall(ax::in<T> prices) {
  return ax::max(ax::cummax(prices) - prices);
}
template <class T> AXLE_KERNEL auto add(ax::in<T> x, ax::in<T> y) { return x + y; }
template <int N, class T> AXLE_KERNEL auto every(ax::in<T> x) { return x(ax::slice{.step = N}); }
template <class... Ts> AXLE_KERNEL auto total(ax::in<Ts>... all) { return (ax::sum(all) + ...); }
template <class... Ts> AXLE_KERNEL auto flipped(ax::in<Ts>... all) {
  return std::tuple(ax::flip(all)...);
}

template <class T> AXLE_KERNEL auto wave(T a, ax::in<T> x, ax::in<T> y) {
  return a * x * ax::sin(y);
}
template <class T> AXLE_KERNEL auto wave_back(ax::in<T> g, T a, ax::in<T> x, ax::in<T> y) {
  return std::tuple(g * a * ax::sin(y), g * a * x * ax::cos(y));
}
template <class T> AXLE_KERNEL T energy(ax::in<T> x) { return ax::sum(x * x); }
template <class T> AXLE_KERNEL auto energy_back(T g, ax::in<T> x) { return 2 * g * x; }
