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

  /// The same for a lambda.
  template <detail::lambda_without_captures F, class A0 = detail::absent, class A1 = detail::absent,
            class A2 = detail::absent, class A3 = detail::absent, class A4 = detail::absent,
            class A5 = detail::absent, class A6 = detail::absent, class A7 = detail::absent,
            class A8 = detail::absent, class A9 = detail::absent, class A10 = detail::absent,
            class A11 = detail::absent, class A12 = detail::absent, class A13 = detail::absent,
            class A14 = detail::absent, class A15 = detail::absent, class File = detail::this_file>
  auto launch(F, A0 &&a0 = {}, A1 &&a1 = {}, A2 &&a2 = {}, A3 &&a3 = {}, A4 &&a4 = {}, A5 &&a5 = {},
              A6 &&a6 = {}, A7 &&a7 = {}, A8 &&a8 = {}, A9 &&a9 = {}, A10 &&a10 = {},
              A11 &&a11 = {}, A12 &&a12 = {}, A13 &&a13 = {}, A14 &&a14 = {}, A15 &&a15 = {},
              detail::launch_site where = detail::launch_site()) const {
    return detail::lambda_launcher_t<F, A0, A1, A2, A3, A4, A5, A6, A7, A8, A9, A10, A11, A12, A13,
                                     A14, A15>::template run<File>(state_.get(), where, a0, a1, a2,
                                                                   a3, a4, a5, a6, a7, a8, a9, a10,
                                                                   a11, a12, a13, a14, a15);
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
  friend detail::internals;
  explicit stream(detail::stream_state *state) : state_(state) {}

  detail::owner<detail::stream_state, detail::destroy_stream> state_;
};

} // namespace axle

#include <axle/detail/restore_macros.h>
