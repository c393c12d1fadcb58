// Queues of work that run side by side.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/event.h>
#include <axle/graph.h>
#include <axle/launch.h>

namespace axle {

class module;

/// Launches and copies on one stream run in order. Any thread may use a stream. It can be moved but
/// not copied. Destroying it does not wait: pending work still runs.
class stream {
public:
  /// The same type as `cudaStream_t` and `CUstream`.
  using native_handle_type = CUstream_st *;

  /// A new stream on the current device, which does not wait for the default one.
  stream() : state_(detail::create_stream()) {}

  /// Uses a stream of any device's primary context, which must outlive the returned object.
  static stream borrow(native_handle_type handle) { return stream(detail::borrow_stream(handle)); }

  /// Like `axle::launch`, on this stream.
  template <auto F, class... As, const detail::image **Here = &detail::image_here<F>>
  auto launch(As &&...arguments) const {
    return detail::launcher<F>::template run<Here>(state_.get(), std::forward<As>(arguments)...);
  }

  /// Like `axle::copy`, on this stream.
  template <class From, class To> void copy(From &&from, To &&to) const {
    detail::copy_on(state_.get(), std::forward<From>(from), std::forward<To>(to));
  }

  /// Waits for all work so far, and throws if any of it failed.
  void synchronize() const { detail::synchronize_stream(state_.get()); }

  /// An event that happens when all work so far is done.
  [[nodiscard]] event record() const { return event(detail::record_event(state_.get())); }

  /// Makes later work wait for an event of any stream and any device. The host does not wait.
  void wait(const event &awaited) const {
    detail::wait_for_event(state_.get(), awaited.state_.get());
  }

  /// Calls `record_work()`, and returns what it gave this stream to do, of which nothing has run.
  /// Meanwhile, a call that would wait for this stream throws instead.
  template <class F> [[nodiscard]] graph capture(F &&record_work) const {
    static_assert(std::is_invocable_v<F>, "capture takes a function with no parameters");
    auto call = [&] { static_cast<void>(std::forward<F>(record_work)()); };
    return graph(detail::capture_graph(
        state_.get(), [](void *erased) { (*static_cast<decltype(call) *>(erased))(); }, &call));
  }

  /// Runs a graph of this stream's device. Runs of one graph never overlap.
  void launch(const graph &work) const { detail::launch_graph(state_.get(), work.state_.get()); }

  /// The ordinal of its GPU, or -1 on the CPU.
  int device() const { return detail::device_of_stream(state_.get()); }

  /// The handle for CUDA's own calls. It is null on the CPU.
  native_handle_type native() const { return detail::native_stream(state_.get()); }

private:
  friend class module;
  explicit stream(detail::stream_state *state) : state_(state) {}

  detail::owner<detail::stream_state, detail::destroy_stream> state_;
};

} // namespace axle

#include <axle/detail/restore_macros.h>
