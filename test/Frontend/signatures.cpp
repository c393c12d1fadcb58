// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <array>
#include <axle/axle.h>
#include <tuple>
#include <vector>
namespace ax = axle;

// expected-error@+2 {{kernel parameter has the pointer type 'const float *'}}
// expected-note@+1 {{hint: take an axle::in}}
AXLE_KERNEL void pointer(const float *) {}

// expected-error@+2 {{kernel parameter has the pointer type 'float (*)(float)'}}
// expected-note@+1 {{hint}}
AXLE_KERNEL void function_pointer(float(float)) {}

// expected-error@+2 {{kernel parameter has the type 'float &'; a kernel takes values and const references}}
// expected-note@+1 {{hint}}
AXLE_KERNEL void reference(float &) {}

// expected-error@+2 {{which is not trivially copyable}}
// expected-note@+1 {{hint}}
AXLE_KERNEL void container(const std::vector<float> &) {}

// expected-error@+2 {{'ax::expr<float>', which exists only inside a kernel}}
// expected-note@+1 {{hint}}
AXLE_KERNEL void value(ax::expr<float>) {}

struct Outputs {
  ax::out<float> first, second;
};
// expected-error@+2 {{'Outputs', which exists only inside a kernel}}
// expected-note@+1 {{hint}}
AXLE_KERNEL void wrapped(Outputs) {}

// expected-error@+2 {{a kernel cannot return 'std::vector<int>'}}
// expected-note@+1 {{hint}}
AXLE_KERNEL std::vector<int> returns_container() { return {}; }

// expected-error@+2 {{a kernel cannot return 'const char *'}}
// expected-note@+1 {{hint}}
AXLE_KERNEL std::pair<int, const char *> returns_pointer() { return {}; }

// expected-error@+2 {{a kernel cannot return 'std::tuple<int>'}}
// expected-note@+1 {{hint}}
AXLE_KERNEL std::tuple<std::tuple<int>> returns_nested() { return {}; }

// expected-error@+2 {{a kernel cannot return 'ax::out<float>'}}
// expected-note@+1 {{hint}}
AXLE_KERNEL ax::out<float> returns_output(ax::out<float> y) { return y; }

struct Model {
  // expected-error@+2 {{a kernel cannot be a non-static member function}}
  // expected-note@+1 {{hint}}
  AXLE_KERNEL void member() {}
};

// expected-error@+2 {{a kernel cannot take C-style variadic arguments}}
// expected-note@+1 {{hint}}
AXLE_KERNEL void variadic(int, ...) {}

// expected-error@+2 {{a kernel cannot be consteval}}
// expected-note@+1 {{hint}}
AXLE_KERNEL consteval int immediate() { return 1; }

#define TIMES4(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
// expected-error@+2 {{the kernel has 129 parameters; the limit is 128}}
// expected-note@+1 {{hint}}
AXLE_KERNEL void many(TIMES4(TIMES4(TIMES4(int, int))), int) {}

// expected-error@+2 {{the kernel's value parameters take 3073 bytes; the limit is 3072}}
// expected-note@+1 {{hint}}
AXLE_KERNEL void large(std::array<char, 3072>, char) {}

void plain(int) {}
template <class F> AXLE_KERNEL int apply(F f) { return f(); }
template <class T> AXLE_KERNEL int size() { return sizeof(T); }

void host() {
  // expected-error@+2 {{'plain' is launched but is not a kernel}}
  // expected-note@+1 {{hint: mark the function AXLE_KERNEL}}
  ax::launch<plain>(1);

  auto one = [] { return 1; };
  // expected-error@+2 {{this kernel depends on a lambda's type, which cannot be named from outside its scope}}
  // expected-note@+1 {{hint}}
  ax::launch<apply<decltype(one)>>(one);

  struct Local {};
  // expected-error@+2 {{this kernel depends on the local name 'Local'}}
  // expected-note@+1 {{hint}}
  ax::launch<size<Local>>();
}
