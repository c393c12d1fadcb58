// The function that axlec generates code for, one for each kernel. It fetches the arguments and
// hands over the results through markers, so that no calling convention needs decoding.
#pragma once

#include <axle/detail/c_library.h>
#include <axle/parameters.h>

#include <tuple>
#include <utility>

namespace axle::detail {

template <class P, int I> decltype(auto) entry_argument() {
  constexpr access use = parameter_access_v<P>;
  if constexpr (use == access::value) {
    return *static_cast<const P *>(__axle_argument(I, sizeof(P), alignof(P)));
  } else {
    box<typename P::value_type> prototype;
    const __axle_handle element = scalar_node(prototype.value).handle;
    return internals::make<P>(
        node{__axle_parameter(I, static_cast<int>(use), P::rank, element), use != access::in});
  }
}

template <class X> void entry_result(const X &x) {
  if constexpr (array_operand<X>)
    __axle_return(read_operand(x).handle, true);
  else
    __axle_return(scalar_node(x).handle, false);
}

template <class A, class B> void entry_result(const std::pair<A, B> &both) {
  detail::entry_result(both.first);
  detail::entry_result(both.second);
}

template <class... Xs> void entry_result(const std::tuple<Xs...> &all) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (detail::entry_result(std::get<I>(all)), ...);
  }(std::index_sequence_for<Xs...>{});
}

/// Only Clang compiles this, and it evaluates arguments from left to right.
template <auto F, class R, class... Ps, int... I>
void entry_call(R (*)(Ps...), std::integer_sequence<int, I...>) {
  if constexpr (std::is_void_v<R>)
    F(entry_argument<std::remove_cvref_t<Ps>, I>()...);
  else
    detail::entry_result(F(entry_argument<std::remove_cvref_t<Ps>, I>()...));
}

template <class R, class... Ps>
std::make_integer_sequence<int, sizeof...(Ps)> entry_positions(R (*)(Ps...));

template <auto F> void entry() { detail::entry_call<F>(F, decltype(detail::entry_positions(F)){}); }

} // namespace axle::detail
