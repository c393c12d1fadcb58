// Arguments and results with their types as data, for kernels whose signature is known only at run
// time.
#pragma once

#include <axle/detail/results.h>
#include <axle/half.h>

namespace axle::detail {

/// With its size, this tells a number's type. A struct or an enum has only its size to go by.
enum class type_kind : std::uint8_t {
  other,
  boolean,
  signed_integer,
  unsigned_integer,
  floating,
  half,
  bfloat16,
  complex,
};

struct type_tag {
  type_kind kind = type_kind::other;
  int size = 0; // 0 for no type at all

  bool operator==(const type_tag &) const = default;
};

template <class T> constexpr type_tag tag_of() {
  return {std::is_same_v<T, bool>       ? type_kind::boolean
          : std::is_floating_point_v<T> ? type_kind::floating
          : std::is_unsigned_v<T>       ? type_kind::unsigned_integer
          : std::is_integral_v<T>       ? type_kind::signed_integer
          : std::is_same_v<T, half>     ? type_kind::half
          : std::is_same_v<T, bfloat16> ? type_kind::bfloat16
          : complex_number<T>           ? type_kind::complex
                                        : type_kind::other,
          sizeof(T)};
}

/// An argument as an array, as a value, or both: a `std::array` is whichever its parameter needs.
struct tagged_argument {
  argument passed;
  type_tag element_type, value_type;
  bool writable = false;
  bool is_pointer = false;
};

/// Whether an object passes as the number that it keeps.
template <class T> inline constexpr bool passes_as_handle = false;

template <class A>
  requires(!passes_as_handle<std::remove_cvref_t<A>>)
tagged_argument tag_argument(A &&given) {
  using plain = std::remove_cvref_t<A>;
  constexpr bool is_value =
      std::is_trivially_copyable_v<plain> && !own_array<A> && !std::is_array_v<plain>;
  static_assert(is_value || array_argument<A>,
                "a module's kernel takes arrays, views, contiguous host ranges and trivially "
                "copyable values");
  tagged_argument result;
  if constexpr (array_argument<A>) {
    result.passed = {detail::memory_of(given), nullptr, alignof(pointee_t<A>)};
    result.element_type = tag_of<std::remove_const_t<pointee_t<A>>>();
    result.writable = !std::is_const_v<pointee_t<A>>;
  }
  if constexpr (is_value) {
    result.passed.value = static_cast<const void *>(__builtin_addressof(given));
    result.value_type = tag_of<plain>();
    result.is_pointer = std::is_pointer_v<plain> || std::is_null_pointer_v<plain>;
  }
  return result;
}

template <class A>
  requires passes_as_handle<A>
tagged_argument tag_argument(const A &given) {
  return detail::tag_argument(internals::node(given));
}

struct result_type {
  type_tag type;
  int rank = -1; // -1 for a value
};

/// Like `returned`, but for the host's type. `list` describes each part.
template <class T> struct expected : returned<T> {
  static_assert(std::is_trivially_copyable_v<T> && !own_array<T>,
                "a kernel returns values and axle::arrays, alone or in a std::tuple or std::pair");
  static void list(result_type *to) { *to = {tag_of<T>()}; }
};

template <> struct expected<void> : returned<void> {
  static void list(result_type *) {}
};

template <class T, int R> struct expected<array<T, R>> : returned<expr<T, R>> {
  static void list(result_type *to) { *to = {tag_of<T>(), R}; }
};

/// The type that a kernel returns for the host to get a T.
template <class T> struct in_kernel {
  using type = T;
};
template <class T, int R> struct in_kernel<array<T, R>> {
  using type = expr<T, R>;
};
template <class... Ts> struct in_kernel<std::tuple<Ts...>> {
  using type = std::tuple<typename in_kernel<Ts>::type...>;
};
template <class A, class B> struct in_kernel<std::pair<A, B>> {
  using type = std::pair<typename in_kernel<A>::type, typename in_kernel<B>::type>;
};

template <class Whole, class... Ts>
struct expected_parts : returned<typename in_kernel<Whole>::type> {
  static void list([[maybe_unused]] result_type *to) {
    ((expected<Ts>::list(to), to += expected<Ts>::count), ...);
  }
};
template <class... Ts>
struct expected<std::tuple<Ts...>> : expected_parts<std::tuple<Ts...>, Ts...> {};
template <class A, class B>
struct expected<std::pair<A, B>> : expected_parts<std::pair<A, B>, A, B> {};

} // namespace axle::detail
