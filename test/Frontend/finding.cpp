// Which functions are compiled, and which are left alone.
// RUN: %axlec --emit=cpp %s | grep 'detail::bind<' | FileCheck %s --implicit-check-not=bind
#include <axle/axle.h>
#include <cstdio>
#include <string>

AXLE_KERNEL int elsewhere(int);

// CHECK: bind<&::declared_first,
AXLE_KERNEL int declared_first(int);
int declared_first(int x) { return x; }

template <class T> AXLE_KERNEL T generic(T x) { return x; }
// CHECK: bind<&::generic<short>,
template short generic<short>(short);
extern template long generic<long>(long);
// CHECK: bind<&::generic<char>,
template <> char generic<char>(char) { return 'c'; }

// Calling a template as a function compiles no kernel for it.
// CHECK: bind<&::caller,
AXLE_KERNEL double caller(double x) { return generic(x); }

// Host code may do what kernels may not.
std::string greeting = "hello";
void host() {
  std::puts(greeting.c_str());
  axle::launch<elsewhere>(1);
  axle::launch<generic<long>>(1L);
  // CHECK: bind<&::generic<float>,
  axle::launch<generic<float>>(1.0F);
  axle::launch<generic<float>>(2.0F);
}
