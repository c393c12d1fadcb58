// Running a kernel.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/arguments.h>
#include <axle/detail/lambda.h>
#include <axle/detail/layout.h> // for the generated file, ahead of the user's macros
#include <axle/detail/results.h>

namespace axle {

namespace detail {

#ifdef __AXLE_TRACE__
/// Never defined, so that a kernel which launches is refused like any that calls the runtime.
void launch_on_host();
#endif

/// <axle/mpi.h> defines it.
template <auto F, class... As> struct sharded_launcher;

template <class... As>
concept any_sharded = (is_sharded<std::remove_cvref_t<As>> || ...);

/// The function that axlec compiles for a launch of F.
template <auto F, class... As> constexpr auto kernel_for() {
  if constexpr (any_sharded<As...> && std::is_function_v<std::remove_pointer_t<decltype(F)>>)
    return sharded_launcher<F, As...>::function;
  else
    return F;
}

template <auto F, class Signature = decltype(F)> struct launcher {
  template <const image **, class Place, class... As> static void run(Place, As &&...) {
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

  template <const image **Here, class Place, class... As>
  static auto run(Place stream, As &&...arguments) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    static_assert(sizeof(kernel<F>) > 0); // axlec compiles the kernels that this is made for
    return run_found(
        stream, []() -> const image & { return *Here ? **Here : image_of(kernel<F>{}); },
        std::forward<As>(arguments)...);
  }

  template <class Place, class Finder, class... As>
    requires any_sharded<As...>
  static auto run_found(Place, Finder find_image, As &&...arguments) {
    static_assert(
        std::is_null_pointer_v<Place>,
        "sharded arrays go to axle::launch, on the default stream; a stream takes .local()");
    return sharded_launcher<F, As...>::template run<launcher>(find_image,
                                                              std::forward<As>(arguments)...);
  }

  /// The place is a stream, or the ranks.
  template <class Place, class Finder, class... As>
  static typename results::type run_found([[maybe_unused]] Place stream,
                                          [[maybe_unused]] Finder find_image,
                                          [[maybe_unused]] As &&...arguments) {
    if constexpr (check<As...>()) {
#ifdef __AXLE_TRACE__
      launch_on_host();
#else
      return run_passed(stream, find_image(),
                        passed<std::remove_cvref_t<Ps>>(std::forward<As>(arguments))...);
#endif
    }
    __builtin_trap();
  }

#ifndef __AXLE_TRACE__
  template <class Place>
  static typename results::type run_passed(Place stream, const image &code,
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

template <class F, class Arguments> struct lambda_launcher;
template <class F, class... As> struct lambda_launcher<F, type_list<As...>> {
  // axlec reads `function` and `key`.
  static constexpr auto function =
      detail::kernel_for<detail::kernel_of<F, typename own_part<As>::type...>(), As...>();
  using pointer = std::remove_const_t<decltype(function)>;
  using key = type_list<pointer, std::remove_cvref_t<As>...>;

  template <class File, class Place, class... Absent>
  static auto run([[maybe_unused]] Place stream, [[maybe_unused]] const launch_site &where,
                  [[maybe_unused]] As &...arguments, Absent &...) {
    if constexpr (!std::is_null_pointer_v<pointer>)
      return launcher<function, pointer>::run_found(
          stream,
          [&]() -> const image & {
            return image_at(compile_this_file_with_axlec(lambdas<File, key>{}), where);
          },
          static_cast<As &&>(arguments)...);
  }
};

template <class F, class... As>
using lambda_launcher_t = lambda_launcher<F, decltype((type_list<>{} + ... + if_present<As>{}))>;

} // namespace detail

/// Runs the kernel F on the default stream, and returns what it returns, with an `array` for each
/// `expr`. An array parameter takes an `array`, a `view`, a `host_view` or a contiguous host range.
/// Waits only to hand back host data or a value.
template <auto F, class... As,
          const detail::image **Here = &detail::image_here<detail::kernel_for<F, As...>()>>
auto launch(As &&...arguments) {
  return detail::launcher<detail::kernel_for<F, As...>()>::template run<Here>(
      nullptr, std::forward<As>(arguments)...);
}

/// The same for a lambda without captures, and up to 16 arguments. An `auto` parameter is an `in`
/// for an array, and else a value. Without `inline`, g++ -O0 keeps a launch that nothing uses.
template <detail::lambda_without_captures F, class A0 = detail::absent, class A1 = detail::absent,
          class A2 = detail::absent, class A3 = detail::absent, class A4 = detail::absent,
          class A5 = detail::absent, class A6 = detail::absent, class A7 = detail::absent,
          class A8 = detail::absent, class A9 = detail::absent, class A10 = detail::absent,
          class A11 = detail::absent, class A12 = detail::absent, class A13 = detail::absent,
          class A14 = detail::absent, class A15 = detail::absent, class File = detail::this_file>
inline auto launch(F, A0 &&a0 = {}, A1 &&a1 = {}, A2 &&a2 = {}, A3 &&a3 = {}, A4 &&a4 = {},
                   A5 &&a5 = {}, A6 &&a6 = {}, A7 &&a7 = {}, A8 &&a8 = {}, A9 &&a9 = {},
                   A10 &&a10 = {}, A11 &&a11 = {}, A12 &&a12 = {}, A13 &&a13 = {}, A14 &&a14 = {},
                   A15 &&a15 = {}, detail::launch_site where = detail::launch_site()) {
  return detail::lambda_launcher_t<F, A0, A1, A2, A3, A4, A5, A6, A7, A8, A9, A10, A11, A12, A13,
                                   A14, A15>::template run<File>(nullptr, where, a0, a1, a2, a3, a4,
                                                                 a5, a6, a7, a8, a9, a10, a11, a12,
                                                                 a13, a14, a15);
}

} // namespace axle

#include <axle/detail/restore_macros.h>
