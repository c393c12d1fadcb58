// Lets the file that axlec generates check that the host compiler lays types out as axlec did.
#pragma once

#include <axle/detail/traits.h>

#include <cstddef>
#include <tuple>
#include <utility>

namespace axle::detail {

template <class... Ts> struct type_list {
  template <class... More> constexpr type_list<Ts..., More...> operator+(type_list<More...>) const {
    return {};
  }
};

template <class X> struct crossing : type_list<X> {};
template <array_operand X> struct crossing<X> : type_list<typename X::value_type> {};
template <> struct crossing<void> : type_list<> {};

template <class... Xs>
using crossing_all = decltype((type_list<>{} + ... + crossing<std::remove_cvref_t<Xs>>{}));

template <class... Xs> struct crossing<std::tuple<Xs...>> : crossing_all<Xs...> {};
template <class A, class B> struct crossing<std::pair<A, B>> : crossing_all<A, B> {};

/// The type of each parameter and then of each result; for an array, of an element.
template <class R, class... Ps> crossing_all<Ps..., R> crossing_types(R (*)(Ps...));

template <class... Ts> std::tuple<Ts...> *as_tuple(type_list<Ts...>);
template <class... Ts> std::index_sequence<sizeof(Ts)...> sizes_of(type_list<Ts...>);

template <auto F, std::size_t I>
using crossing_t = std::tuple_element_t<
    I, std::remove_pointer_t<decltype(detail::as_tuple(detail::crossing_types(F)))>>;

template <auto F, std::size_t... Bytes> struct assume_sizes {
  static_assert(std::is_same_v<decltype(detail::sizes_of(detail::crossing_types(F))),
                               std::index_sequence<Bytes...>>,
                "a type in this kernel's signature has another size than when axlec compiled it; "
                "give axlec the same definitions and flags as the host compiler");
};

template <class T> using bare_t = std::remove_cv_t<std::remove_all_extents_t<T>>;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
#pragma GCC diagnostic ignored "-Wold-style-cast"

template <class T> union overlay {
  constexpr overlay() : bytes{} {}
  unsigned char bytes[sizeof(T)];
  T whole;
};

template <class T, class Base> constexpr bool has_base_at(std::size_t offset) {
  const overlay<T> both;
  // Only this kind of cast reaches a private base.
  const void *base = (const Base *)__builtin_addressof(both.whole);
  return offset < sizeof(T) && base == &both.bytes[offset];
}

/// A T in which `count` bits are set, from `first` on.
template <class T> constexpr T with_bits(std::size_t first, std::size_t count) {
  struct {
    unsigned char bytes[sizeof(T)];
  } raw{};
  for (std::size_t bit = first; bit < first + count && bit < 8 * sizeof(T); ++bit)
    raw.bytes[bit / 8] |= static_cast<unsigned char>(1U << bit % 8);
  return __builtin_bit_cast(T, raw);
}

template <class T> constexpr bool is_all_ones(T value, int width) {
  return static_cast<unsigned long long>(value) == ~0ULL >> (64 - width);
}

template <class Base, class T, int Width> struct bit_field_after : Base {
  T field : Width;
  char end;
};

/// The first free byte after a bit-field that follows a base.
template <class Base, class T, int Width> constexpr std::size_t bit_field_end() {
  using probe = bit_field_after<Base, T, Width>;
  return __builtin_offsetof(probe, end);
}

#pragma GCC diagnostic pop

} // namespace axle::detail
