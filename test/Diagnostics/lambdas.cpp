// RUN: %axlec -fsyntax-only -Xclang -verify %s
// RUN: %axlec -fsyntax-only -Xclang -verify=types -DTYPES %s
// Lambdas that a launch cannot take, or could not find again.
#include <axle/axle.h>

#include <iostream>

namespace ax = axle;
ax::array<float> a;

#ifdef TYPES
void mistakes(float k) {
  // types-error@+3 {{no matching function for call to 'launch'}}
  // types-note@+2 {{or a lambda that captures nothing and up to 16 arguments}}
  // types-note@+1 {{defined here}}
  ax::launch([k](auto x) { return x * k; }, a);
  // types-error@+1 {{the lambda does not take these arguments}}
  ax::launch([](auto x, auto y) { return x * y; }, a);
  // types-error@+1 {{the lambda does not take these arguments}}
  ax::launch([](auto x, ax::out<int> y) { y = x; }, a, a);
  // types-error@+1 {{for a parameter 'axle::out<int>': an argument's element type differs}}
  ax::launch([](ax::out<int> y) { y = 1; }, a);
  // types-error@+1 {{an in parameter is read-only; declare it inout to write it}}
  ax::launch([](auto y) { y = 1; }, a);
  // types-error@+2 {{invalid operands}}
  // types-note@+1 {{launch one, as in axle::launch([](auto x) { return axle::sum(x * x); }, a)}}
  a + 1;
  // types-error@+2 {{invalid operands}}
  // types-note@+1 {{hint: Axle declares the printing of arrays in <axle/io.h>}}
  std::cout << a;
  // types-error@+2 {{no member named 'save'}}
  // types-note@+1 {{hint: Axle declares it in <axle/io.h>}}
  ax::save("a.npy", a);
}
#else
constexpr auto total = [](auto x) { return sum(x); };
constexpr auto top = [](auto x) { return max(x); };

float on_one_line() {
  // expected-error@+2 {{this line launches different lambdas with arguments of the same types}}
  // expected-note@+1 {{hint: write each launch on lines of its own}}
  return ax::launch(total, a) + ax::launch(top, a);
}

// expected-error@+2 {{this line launches different lambdas}}
// expected-note@+1 {{hint:}}
template <class F> float run(F f) { return ax::launch(f, a); }
float through_a_helper() { return run(total) + run(top); }

template <int K> float within_a_lambda() {
  // expected-error@+2 {{this line launches different lambdas}}
  // expected-note@+1 {{hint:}}
  return [] { return ax::launch([](auto x) { return sum(x) * K; }, a); }();
}
float both() { return within_a_lambda<1>() + within_a_lambda<2>(); }

template <int A, int B> float renamed();
template <int B, int A> float renamed() {
  // expected-error@+2 {{this line launches different lambdas}}
  // expected-note@+1 {{hint:}}
  return ax::launch([] { return 1.f * A - B; });
}
float swapped() { return renamed<1, 2>() + renamed<2, 1>(); }

struct report {
  // expected-error@+2 {{a lambda cannot be launched in a default argument or a member's}}
  // expected-note@+1 {{hint: launch it in a function}}
  float sum = ax::launch(total, a);
};

float local_type() {
  struct factor {
    float value;
  };
  // expected-error@+2 {{depends on the local name 'factor'}}
  // expected-note@+1 {{hint:}}
  return ax::launch([](auto x, auto f) { return sum(x) * f.value; }, a, factor{2});
}

float pointer() {
  // expected-error@+2 {{kernel parameter has the pointer type 'float *'}}
  // expected-note@+1 {{hint:}}
  return ax::launch([](auto p) { return *p; }, a.data());
}
#endif
