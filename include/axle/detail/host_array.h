// What `array`, `view`, `host_view` and contiguous ranges have in common.
#pragma once

#include <axle/detail/runtime.h>
#include <axle/detail/subscript.h>
#include <axle/detail/traits.h>

#include <array>
#include <vector>

namespace axle {
template <class T, int R> class array;
} // namespace axle

namespace axle::detail {

namespace adl {

/// Has a type of its own, since an `array` takes a `std::array` for its elements.
template <int R> struct extent_list : std::array<index_t, unsigned{R}> {
  operator index_list<R>() const {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return index_list<R>((*this)[I]...);
    }(std::make_index_sequence<unsigned{R}>{});
  }
};

/// Elements of type T, which may be const, as the host's code handles them.
template <class T, int R, bool OnHost> class host_array {
  static_assert(check_array_type<T, R>());

public:
  /// The elements' type.
  using value_type = std::remove_const_t<T>;

  /// The number of axes.
  static constexpr int rank = R;

  /// The number of elements.
  index_t size() const { return node_.size(); }

  /// The length of an axis. A negative axis counts from the end.
  index_t extent(int axis) const { return node_.extent(axis); }

  /// Those of all axes, as a `std::array` that the constructors of arrays and views take too.
  extent_list<R> extents() const {
    extent_list<R> all{};
    for (std::size_t axis = 0; axis != all.size(); ++axis)
      all[axis] = node_.extents[axis];
    return all;
  }

  /// A new array with the same elements, on the current device.
  array<value_type, R> copy() const {
    auto result =
        internals::make<array<value_type, R>>(allocate_array(sizeof(T), R, node_.extents, false));
    copy_memory(nullptr, {node_, OnHost}, {internals::node(result), false});
    return result;
  }

  /// The distance in elements between neighbours along an axis.
  index_t stride(int axis) const { return node_.strides[node_.checked_axis(axis)]; }

  /// The elements in row-major order. Waits for the launches that wrote them.
  std::vector<value_type> to_vector() const {
    const auto count = static_cast<std::size_t>(size());
    if constexpr (std::is_same_v<value_type, bool>) {
      std::vector<unsigned char> bytes(count);
      read_memory({node_, OnHost}, bytes.data());
      return std::vector<bool>(bytes.begin(), bytes.end());
    } else {
      box<value_type> blank;
      __builtin_memset(static_cast<void *>(&blank), 0, sizeof blank);
      std::vector<value_type> elements(count, blank.value);
      read_memory({node_, OnHost}, elements.data());
      return elements;
    }
  }

  /// The only element. Waits for the launches that wrote it.
  value_type item() const {
    box<value_type> element;
    read_item({node_, OnHost}, &element);
    return element.value;
  }

protected:
  friend internals;
  explicit host_array(const region &elements) : node_(elements) {}

  // NOLINTNEXTLINE(bugprone-casting-through-void): a direct cast trips -Wcast-align
  T *first() const { return static_cast<T *>(static_cast<void *>(node_.data)); }

  region node_;
};

} // namespace adl

template <class T, int R, bool OnHost>
std::bool_constant<OnHost> side_of(const adl::host_array<T, R, OnHost> &);

template <class X>
concept own_array = requires(X &x) { detail::side_of(x); };

template <class X>
concept has_data = requires(X &x) {
  requires std::is_pointer_v<decltype(x.data())>;
  static_cast<std::size_t>(x.size());
};

/// C arrays, `std::initializer_list` and `std::valarray` are among these.
template <class X>
concept between_pointers = requires(X &x) {
  requires std::is_pointer_v<decltype(std::begin(x))>;
  std::end(x) - std::begin(x);
};

template <class X>
concept host_range = !own_array<X> && (has_data<X> || between_pointers<X>);

/// Anything that `launch` and `copy` take as an array.
template <class X>
concept array_argument = own_array<X> || host_range<X>;

template <array_argument X> auto *data_of(X &x) {
  if constexpr (has_data<X>)
    return x.data();
  else
    return std::begin(x);
}

/// The type of the elements, const if they cannot be written through an X. A temporary that owns
/// its elements counts as const, since what is written to it would be lost.
template <class X>
using pointee_t = std::remove_pointer_t<decltype(detail::data_of(
    std::declval<std::conditional_t<std::is_lvalue_reference_v<X>, X, const X &>>()))>;

template <class X> inline constexpr int argument_rank_v = 1;
template <own_array X> inline constexpr int argument_rank_v<X> = std::remove_cvref_t<X>::rank;

template <array_argument X> memory memory_of(X &x) {
  if constexpr (own_array<X>) {
    return {internals::node(x), decltype(detail::side_of(x))::value};
  } else {
    index_t count = 0;
    if constexpr (has_data<X>)
      count = to_index(static_cast<std::size_t>(x.size()));
    else
      count = std::end(x) - std::begin(x);
    return {region::row_major(detail::data_of(x), sizeof(pointee_t<X &>), 1, &count), true};
  }
}

template <class From, class To> void copy_on(stream_state *stream, From &&from, To &&to) {
  if constexpr (!array_argument<From> || !array_argument<To>)
    static_assert(sizeof(From) == 0, "copy takes arrays, views and contiguous host ranges");
  else if constexpr (!std::is_same_v<const pointee_t<From>, const pointee_t<To>>)
    static_assert(sizeof(From) == 0, "copy needs the same element type on both sides");
  else if constexpr (argument_rank_v<From> != argument_rank_v<To>)
    static_assert(sizeof(From) == 0, "copy needs the same rank on both sides; axle::host_view "
                                     "gives a host range a shape");
  else if constexpr (std::is_const_v<pointee_t<To>>)
    static_assert(sizeof(From) == 0, "the destination of copy is const or a temporary");
  else
    copy_memory(stream, detail::memory_of(from), detail::memory_of(to));
}

} // namespace axle::detail

// NOLINTBEGIN(bugprone-std-namespace-modification): these are meant to be specialised
template <int R>
struct std::tuple_size<axle::detail::adl::extent_list<R>>
    : std::integral_constant<std::size_t, unsigned{R}> {};
template <std::size_t I, int R> struct std::tuple_element<I, axle::detail::adl::extent_list<R>> {
  using type = axle::index_t;
};
// NOLINTEND(bugprone-std-namespace-modification)
