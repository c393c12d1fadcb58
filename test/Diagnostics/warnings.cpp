// RUN: %axlec -fsyntax-only -Werror -Xclang -verify %s -Xclang -verify-ignore-unexpected=note
// RUN: %axlec -fsyntax-only --check-bounds -Wno-axle-associativity -Wno-sign-compare %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// RUN: %axlec -fsyntax-only -w %s 2>&1 | count 0
// RUN: not %axlec -Wno-axle-absent %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unknown warning '-Wno-axle-absent'
#include <algorithm>
#include <axle/axle.h>
#include <cmath>
#include <functional>
#include <numeric>
namespace ax = axle;

AXLE_KERNEL void not_associative(ax::in<double> x, ax::in<int> n, ax::out<double> y, double rate) {
  // expected-warning@+1 {{this operator is not associative: (a, b), c gives}}
  y = ax::reduce(x, 0.0, [](double total, double v) { return total + v * v; });
  // expected-warning@+1 {{gives -6 but a, (b, c) gives 4 for 2, 3 and 5 [-Waxle-associativity]}}
  y = ax::reduce(n, 0, std::minus<>{});
  // expected-warning@+1 {{not associative}}
  y = ax::scan(x, [=](double level, double v) { return level * rate + v; });
  // expected-warning@+1 {{not associative}}
  y = ax::exclusive_scan(n, 0, [](int seen, int v) { return seen + (v > 0); });
  // expected-warning@+1 {{not associative}}
  y = ax::reduce(x[x > 0], 0.0, [](double total, double v) { return total + std::abs(v - 1); });
  y = ax::reduce(n, 0, std::minus<>{}); // -Wno-axle-associativity
}

struct Best {
  float first, second;
};
struct Run {
  int length, prefix;
};
struct Compensated {
  float sum, error;
};

AXLE_KERNEL void associative(ax::in<float> x, ax::in<unsigned> n, ax::in<ax::half> h,
                             ax::out<float> y, unsigned modulus) {
  y = ax::reduce(x * 0.1f, 1.f, std::multiplies<>{});
  y = ax::reduce(x, 0.f, [](float a, float b) { return std::hypot(a, b); });
  y = ax::reduce(x, 0.f, [](float a, float b) { return std::log(std::exp(a) + std::exp(b)); });
  y = ax::reduce(x, 0.f, [](float a, float b) { return std::min(a + b, 1.f); });
  y = ax::reduce(n, 1U, [=](unsigned a, unsigned b) { return a * b % modulus; });
  y = ax::reduce(n, 0U, [](unsigned a, unsigned b) { return std::gcd(a, b); });
  y = ax::scan(ax::cast<ax::half>(x / 3), [](ax::half a, ax::half b) { return a * b; });
  y = ax::scan(h, [](ax::half a, ax::half b) { return a + b; });

  auto merge = [](Best a, Best b) {
    return a.first > b.first ? Best{a.first, std::max(a.second, b.first)}
                             : Best{b.first, std::max(b.second, a.first)};
  };
  y = ax::reduce(ax::map([](float v) { return Best{v, -INFINITY}; }, x), Best{}, merge).second;
  auto extend = [](Run a, Run b) {
    return Run{a.length + b.length, a.prefix == a.length ? a.length + b.prefix : a.prefix};
  };
  y = ax::reduce(ax::map([](float v) { return Run{1, v > 1}; }, x), Run{}, extend).prefix;
  auto add = [](Compensated a, Compensated b) {
    const float sum = a.sum + b.sum;
    return Compensated{sum, a.error + b.error + (a.sum - sum + b.sum)};
  };
  auto start = [](float v) { return Compensated{v / 3, 0}; };
  y = ax::reduce(ax::map(start, x), Compensated{}, add).sum;
}

AXLE_KERNEL void signs(ax::in<unsigned> u, ax::in<int> i, ax::in<unsigned char> bytes,
                       ax::out<bool> y, int limit, long wide) {
  // expected-warning@+1 {{different signs: a negative 'int' becomes a large 'unsigned int'}}
  y = u > limit;
  y = i <= u;  // expected-warning {{different signs}}
  y = i < 5UL; // expected-warning {{different signs}}
  y = u == -1; // expected-warning {{different signs}}

  y = u > 0;
  y = i == 5U;
  y = u > wide;
  y = bytes > limit;
  y = u > (limit & 255);
  y = u > (i & 255);
  y = ax::cast<int>(u) > limit;
}

AXLE_KERNEL void indices(ax::in<int> table, ax::in<int, 2> grid, ax::inout<int> y) {
  // CHECK: warnings.cpp:[[@LINE+2]]:{{.*}} warning: index -1
  // expected-warning@+1 {{index -1 is out of range; in a function that is applied to elements}}
  y = ax::map([&](int v) { return v + table(-1); }, y);
  // CHECK: warnings.cpp:[[@LINE+1]]:{{.*}} warning: index -2
  y = ax::map([&](int v) { return grid(v, -2); }, y); // expected-warning {{index -2}}

  y = y + table(-1);
  auto or_zero = [&](int at) { return at < 0 ? 0 : table(at); };
  y = ax::map([&](int v) { return or_zero(-1) + table(v - 1); }, y);
}
