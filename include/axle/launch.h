// Running a kernel.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/arguments.h>
#include <axle/detail/layout.h> // for the generated file, ahead of the user's macros
#include <axle/detail/results.h>

namespace axle {

namespace detail {

#ifdef __AXLE_TRACE__
/// Never defined, so that a kernel which launches is refused like any that calls the runtime.
void launch_on_host();
#endif

template <auto F, class Signature = decltype(F)> struct launcher {
  template <const image **, class... As> static void run(stream_state *, As &&...) {
    static_assert(sizeof(Signature) == 0, "launch takes a function marked AXLE_KERNEL, as in "
                                          "launch<f>(x) or launch<f<float>>(x)");
  }
};

template <auto F, class Result, class... Ps, bool Noexcept>
struct launcher<F, Result (*)(Ps...) noexcept(Noexcept)> {
  using results = returned_for<Result>;

  template <class... As> static constexpr bool check() {
    static_assert(sizeof...(As) == sizeof...(Ps),
                  "launch takes one argument for each of the kernel's parameters");
    if constexpr (sizeof...(As) == sizeof...(Ps))
      return check_each<As...>(std::index_sequence_for<Ps...>{});
    else
      return false;
  }

  template <class... As, std::size_t... I>
  static constexpr bool check_each(std::index_sequence<I...>) {
    return (check_argument<std::remove_cvref_t<Ps>, As, I>() && ...);
  }

  template <const image **Here, class... As>
  static typename results::type run([[maybe_unused]] stream_state *stream,
                                    [[maybe_unused]] As &&...arguments) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    static_assert(sizeof(kernel<F>) > 0); // axlec compiles the kernels that this is made for
    if constexpr (check<As...>()) {
#ifdef __AXLE_TRACE__
      launch_on_host();
#else
      return run_passed(stream, *Here ? **Here : image_of(kernel<F>{}),
                        passed<std::remove_cvref_t<Ps>>(std::forward<As>(arguments))...);
#endif
    }
    __builtin_trap();
  }

#ifndef __AXLE_TRACE__
  static typename results::type run_passed(stream_state *stream, const image &code,
                                           const passed<std::remove_cvref_t<Ps>> &...given) {
    argument arguments[sizeof...(Ps) > 0 ? sizeof...(Ps) : 1] = {given.describe()...};
    result slots[results::count > 0 ? results::count : 1];
    results room;
    room.expect(slots);
    run_kernel(stream, code, on_cpu, arguments, sizeof...(Ps), slots, results::count);
    return room.take(slots);
  }

  static void on_cpu(const argument *arguments, result *slots) {
    receive(arguments, slots, std::index_sequence_for<Ps...>{});
  }

  template <std::size_t... I>
  static void receive([[maybe_unused]] const argument *arguments, result *slots,
                      std::index_sequence<I...>) {
    invoke(slots, passed<std::remove_cvref_t<Ps>>::receive(arguments[I])...);
  }

  static void invoke([[maybe_unused]] result *slots, std::remove_cvref_t<Ps>... parameters) {
    if constexpr (std::is_void_v<Result>)
      F(static_cast<Ps &&>(parameters)...);
    else
      results::give(F(static_cast<Ps &&>(parameters)...), slots);
  }
#endif
};

} // namespace detail

/// Runs the kernel F on the default stream, and returns what it returns, with an `array` for each
/// `expr`. An array parameter takes an `array`, a `view`, a `host_view` or a contiguous host range.
/// Waits only to hand back host data or a value.
template <auto F, class... As, const detail::image **Here = &detail::image_here<F>>
auto launch(As &&...arguments) {
  return detail::launcher<F>::template run<Here>(nullptr, std::forward<As>(arguments)...);
}

} // namespace axle

#include <axle/detail/restore_macros.h>
