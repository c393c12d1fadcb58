// Points in a stream's work.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/duration.h>
#include <axle/detail/owner.h>
#include <axle/detail/runtime.h>

namespace axle {

class stream;

/// What `stream::record` returns: it happens once the stream's earlier work is done. It can be
/// moved but not copied, and may outlive its stream.
class event {
public:
  /// The same type as `cudaEvent_t` and `CUevent`.
  using native_handle_type = CUevent_st *;

  /// An event that stands for no work, so that waiting for it does nothing.
  event() = default;

  /// Whether it has happened. Does not wait.
  bool ready() const { return detail::query_event(state_.get()); }

  /// Waits until it has happened, and throws if the stream's work failed.
  void synchronize() const { detail::synchronize_event(state_.get()); }

  /// The handle for CUDA's own calls. It is null on the CPU.
  native_handle_type native() const { return detail::native_event(state_.get()); }

private:
  friend stream;
  friend std::chrono::duration<double, std::milli> elapsed(const event &, const event &);
  explicit event(detail::event_state *state) : state_(state) {}

  detail::owner<detail::event_state, detail::destroy_event> state_;
};

/// Waits for two events of one device, and returns the time from the first to the second.
inline std::chrono::duration<double, std::milli> elapsed(const event &from, const event &to) {
  return std::chrono::duration<double, std::milli>(
      detail::milliseconds_between(from.state_.get(), to.state_.get()));
}

} // namespace axle

#include <axle/detail/restore_macros.h>
