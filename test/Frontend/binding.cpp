// Each way of declaring a kernel binds under both host compilers, without a warning.
// RUN: %axlec --emit=cpp --arch=sm_80 --embed-ir %s -o %t.cpp
// DEFINE: %{strict} = -std=c++20 -I %root/include -Wall -Wextra -Wpedantic -Werror
// RUN: clang++ %{strict} -fsyntax-only %t.cpp
// RUN: g++ %{strict} -c %t.cpp -o %t.o
// RUN: %axlec %t.o -o %t
// RUN: %on-cpu %t
// RUN: %on-sm90 %t
#include <array>
#include <axle/axle.h>
#include <cassert>
#include <climits>
#include <tuple>
namespace ax = axle;

static AXLE_KERNEL int internal() { return 1; }
inline AXLE_KERNEL int quiet() noexcept { return 2; }
extern "C" AXLE_KERNEL int unmangled() { return 3; }

AXLE_KERNEL int overloaded(int) { return 4; }
AXLE_KERNEL int overloaded(const std::array<float, 2> &) noexcept { return 5; }

int shadowed() { return -1; }
namespace {
struct Hidden {
  int value;
};
AXLE_KERNEL int unnamed(Hidden h) { return h.value; }
AXLE_KERNEL int shadowed(int x) { return x; }
} // namespace

namespace outer::inline v1 {
AXLE_KERNEL int nested() { return 8; }
} // namespace outer::inline v1

class Owner {
  struct Secret {};
  template <class T> static AXLE_KERNEL int member() { return 9; }

public:
  static int run() { return ax::launch<member<Secret>>(); }
};

template <int N> struct Family {
  static AXLE_KERNEL int member() { return N; }
};

template <std::integral T> AXLE_KERNEL int constrained() { return 11; }
template <std::floating_point T> AXLE_KERNEL int constrained() { return 12; }

enum class Mode : char { Fast = 3 };
struct Config {
  std::array<short, 2> sizes;
  double scale;
};
int twice(int x) { return 2 * x; }
template <auto V> AXLE_KERNEL auto constant() { return V; }
template <Config C> AXLE_KERNEL double configured() { return C.sizes[1] * C.scale; }
template <int (*F)(int)> AXLE_KERNEL int apply(int x) { return F(x); }
template <auto Field> AXLE_KERNEL int field(Hidden h) { return h.*Field; }
template <class... Ts> AXLE_KERNEL int bytes() { return (0 + ... + sizeof(Ts)); }
template <template <class> class Box> AXLE_KERNEL int boxed() { return sizeof(Box<int>); }
template <class T> struct Twin {
  T a, b;
};

AXLE_KERNEL std::tuple<char, ax::expr<double>> several(int n) { return {'x', ax::iota(n) * 0.5}; }

int main() {
  assert(ax::launch<internal>() == 1);
  assert(ax::launch<quiet>() == 2);
  assert(ax::launch<unmangled>() == 3);
  assert(ax::launch<static_cast<int (*)(int)>(overloaded)>(0) == 4);
  using ByArray = int (*)(const std::array<float, 2> &) noexcept;
  assert(ax::launch<static_cast<ByArray>(overloaded)>(std::array<float, 2>{}) == 5);
  assert(ax::launch<unnamed>(Hidden{6}) == 6);
  assert(ax::launch<static_cast<int (*)(int)>(shadowed)>(7) == 7);
  assert(ax::launch<outer::nested>() == 8);
  assert(Owner::run() == 9);
  assert(ax::launch<Family<-10>::member>() == -10);
  assert(ax::launch<constrained<int>>() == 11);
  assert(ax::launch<constrained<float>>() == 12);
  assert(ax::launch<constant<Mode::Fast>>() == Mode::Fast);
  assert(ax::launch<constant<LONG_MIN>>() == LONG_MIN);
  assert(ax::launch<constant<ULONG_MAX>>() == ULONG_MAX);
  assert(ax::launch<constant<true>>());
  assert(ax::launch<constant<0.123456789F>>() == 0.123456789F);
  assert((ax::launch<configured<Config{{1, 2}, 0.1}>>() == 0.2));
  assert(ax::launch<apply<twice>>(7) == 14);
  assert(ax::launch<field<&Hidden::value>>(Hidden{15}) == 15);
  assert((ax::launch<bytes<const char *, int[3], float (*)(int), Twin<unsigned char>>>() == 30));
  assert(ax::launch<boxed<Twin>>() == 8);
  assert(std::get<1>(ax::launch<several>(3)).to_vector().back() == 1);
}
