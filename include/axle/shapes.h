// Conditions on shapes. axle.h leaves this out, so that its names clash with no program's own.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/expr.h>

namespace axle {

/// States a condition on extents and integer arguments. The launch throws unless it holds, and the
/// compiler builds on it: an axis of small known extent lives in registers.
inline void require(bool holds, detail::call_site where = detail::call_site()) {
  detail::node::require(holds, detail::fault::requirement, 0, 0, where);
}

} // namespace axle

#include <axle/detail/restore_macros.h>
