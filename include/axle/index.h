// Integers that count and select elements.
#pragma once
#include <axle/detail/hide_macros.h>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace axle {

/// The type of sizes, extents, strides and positions.
using index_t = std::int64_t;

namespace detail {

inline constexpr int max_rank = 6;

__extension__ typedef __int128 int128;           // NOLINT(modernize-use-using)
__extension__ typedef unsigned __int128 uint128; // NOLINT(modernize-use-using)

// The standard's traits know these two only under -std=gnu++.
template <class T>
concept integer128 =
    std::same_as<std::remove_cv_t<T>, int128> || std::same_as<std::remove_cv_t<T>, uint128>;

template <class T>
concept integer = std::integral<T> || integer128<T>;

template <class T>
concept signed_integer = integer<T> && static_cast<T>(-1) < T{1};

template <class T>
using unsigned_t = typename std::conditional_t<integer128<T>, std::type_identity<uint128>,
                                               std::make_unsigned<T>>::type;

/// Saturates, so that SIZE_MAX stays "very large" instead of becoming -1.
template <integer I> constexpr index_t to_index(I value) {
  if constexpr (signed_integer<I> && sizeof(I) > sizeof(index_t))
    return value < INT64_MIN   ? INT64_MIN
           : value > INT64_MAX ? INT64_MAX
                               : static_cast<index_t>(value);
  else if constexpr (!signed_integer<I> && sizeof(I) >= sizeof(index_t))
    return value > static_cast<I>(INT64_MAX) ? INT64_MAX : static_cast<index_t>(value);
  else
    return static_cast<index_t>(value);
}

struct optional_index {
  constexpr optional_index() = default;
  template <integer I> constexpr optional_index(I i) : value(to_index(i)), given(true) {}

  index_t value = 0;
  bool given = false;
};

/// R integers of any types, written in braces.
template <int R> struct index_list {
  template <integer... Is>
    requires(sizeof...(Is) == R)
  constexpr index_list(Is... is) : values{to_index(is)...} {}

  index_t values[R > 0 ? unsigned{R} : 1];
};

/// An unqualified call searches the namespaces of its arguments' types and of their bases. So the
/// bases and tags of the public types are in here, where no helper can capture a user's call.
namespace adl {
struct newaxis_t {};
} // namespace adl
using adl::newaxis_t;

} // namespace detail

/// Python's `start:stop:step`. Negative bounds count from the end; all are clamped to the extent.
struct slice {
  detail::optional_index start{}; ///< The first position; by default the end that `step` leaves.
  detail::optional_index stop{};  ///< The first position left out; by default none is.
  detail::optional_index step{};  ///< By default 1. A negative one goes backwards.
};

/// In a view, adds an axis that stretches to any extent.
inline constexpr detail::newaxis_t newaxis{};

} // namespace axle

#include <axle/detail/restore_macros.h>
