// The few primitives that all array operations are written in. They exist twice: as markers from
// which axlec lifts the array program, and as eager loops for every other compiler.
#pragma once

#ifdef __AXLE_TRACE__
#include <axle/detail/traced.h>
#define AXLE_KERNEL __attribute__((annotate("axle.kernel")))
#else
#include <axle/detail/eager.h>
/// Marks a function or function template as a kernel, to be run by `axle::launch`.
#define AXLE_KERNEL
#endif
