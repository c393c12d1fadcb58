// Programs that use several GPUs.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/runtime.h>

namespace axle {

/// How many GPUs the program can use. It is 0 on the CPU.
inline int device_count() { return detail::count_devices(); }

/// The GPU on which this thread makes arrays and streams, and runs the free functions. It is the
/// one that AXLE_DEVICE names, unless a `device_scope` is alive. It is -1 on the CPU.
inline int current_device() { return detail::device_of(nullptr); }

/// Changes this thread's `current_device` until the end of the scope. Arrays and streams stay on
/// the GPU where they were made.
class [[nodiscard]] device_scope {
public:
  /// Takes CUDA's ordinal, or anything that `current_device` returned.
  explicit device_scope(int ordinal) : outer_(detail::select_device(ordinal)) {}
  ~device_scope() { detail::restore_device(outer_); }

  /// A scope can be neither copied nor moved.
  device_scope &operator=(const device_scope &) = delete;
  device_scope(const device_scope &) = delete;

private:
  void *outer_;
};

} // namespace axle

#include <axle/detail/restore_macros.h>
