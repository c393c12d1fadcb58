// Lets the file that axlec generates check that the host compiler sees the sizes that axlec saw.
#pragma once

#include <axle/detail/traits.h>

#include <cstddef>
#include <tuple>
#include <utility>

namespace axle::detail {

template <std::size_t... Bytes> struct size_list {
  template <std::size_t... More>
  constexpr size_list<Bytes..., More...> operator+(size_list<More...>) const {
    return {};
  }
};

template <class X> struct sizes_of : size_list<sizeof(X)> {};
template <array_operand X> struct sizes_of<X> : size_list<sizeof(typename X::value_type)> {};
template <> struct sizes_of<void> : size_list<> {};

template <class... Xs>
using sizes_of_all = decltype((size_list<>{} + ... + sizes_of<std::remove_cvref_t<Xs>>{}));

template <class... Xs> struct sizes_of<std::tuple<Xs...>> : sizes_of_all<Xs...> {};
template <class A, class B> struct sizes_of<std::pair<A, B>> : sizes_of_all<A, B> {};

template <class R, class... Ps> sizes_of_all<Ps..., R> signature_sizes(R (*)(Ps...));

/// `Bytes` has the size of each parameter of F and then of each result; for an array, of an
/// element.
template <auto F, std::size_t... Bytes> struct assume_sizes {
  static_assert(std::is_same_v<decltype(detail::signature_sizes(F)), size_list<Bytes...>>,
                "a type in this kernel's signature has another size than when axlec compiled it; "
                "give axlec the same definitions and flags as the host compiler");
};

} // namespace axle::detail
