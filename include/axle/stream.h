// Queues of work that run side by side.
#pragma once

#include <axle/launch.h>

namespace axle {

/// Launches and copies on one stream run in order. Any thread may use a stream.
class stream {
public:
  /// The same type as `cudaStream_t` and `CUstream`.
  using native_handle_type = CUstream_st *;

  /// A new stream, which does not wait for the default one.
  stream() : state_(detail::create_stream()) {}

  /// Uses a stream of the device's primary context, which must outlive the returned object.
  static stream borrow(native_handle_type handle) { return stream(detail::borrow_stream(handle)); }

  stream(stream &&other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  stream &operator=(stream &&other) noexcept {
    detail::destroy_stream(std::exchange(state_, std::exchange(other.state_, nullptr)));
    return *this;
  }

  /// Does not wait: pending work still runs.
  ~stream() { detail::destroy_stream(state_); }

  /// Like `axle::launch`, on this stream.
  template <auto F, class... As> auto launch(As &&...arguments) const {
    return detail::launcher<F>::run(state_, std::forward<As>(arguments)...);
  }

  /// Like `axle::copy`, on this stream.
  template <class From, class To> void copy(From &&from, To &&to) const {
    detail::copy_on(state_, std::forward<From>(from), std::forward<To>(to));
  }

  /// Waits for all work so far, and throws if any of it failed.
  void synchronize() const { detail::synchronize_stream(state_); }

  /// The handle for CUDA's own calls. It is null on the CPU.
  native_handle_type native() const { return detail::native_stream(state_); }

private:
  explicit stream(detail::stream_state *state) : state_(state) {}

  detail::stream_state *state_;
};

} // namespace axle
