// What the programs' kernels share.
#pragma once

#include <axle/all.h>

namespace ax = axle;
using ax::axis, ax::keepdims, ax::newaxis, ax::slice, ax::index_t;
using ax::bfloat16, ax::half;
using ax::expr, ax::in, ax::inout, ax::out;

inline constexpr slice all{}, inner{1, -1}, before{0, -2}, after{.start = 2};
inline constexpr slice head{0, -1}, tail{.start = 1};
