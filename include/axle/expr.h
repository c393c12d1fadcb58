// Array values inside a kernel.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/node.h>
#include <axle/detail/subscript.h>

#include <limits>

namespace axle {

namespace detail {

template <class X> node read_operand(const X &x);
template <class X> node index_node(const X &x);
template <class X, class... Ss> auto gather_elements(const X &x, const Ss &...subscripts);
template <class X> auto select_rows(const X &x, const node &mask);
template <class T, int R, class X> void assign_elements(const node &elements, const X &value);

template <class... Ss>
concept has_index_array = (array_operand<Ss> || ...);

/// As a default argument, the line of the call.
struct call_site : source_line {
  explicit call_site(const char *in_file = __builtin_FILE(), int at_line = __builtin_LINE())
      : source_line{in_file, at_line} {}
};

/// An array of rank Q of integers that remembers where it was written. A function
/// learns its caller's line from a default argument, which `operator[]` itself cannot have.
template <int Q> struct located_indices {
  template <array_operand X>
    requires(rank_v<X> == Q && integer<element_t<X>> && !std::same_as<element_t<X>, bool>)
  located_indices(const X &x, const char *file = __builtin_FILE(), int line = __builtin_LINE())
      : indices(index_node(x)), where{file, line} {}

  node indices;
  source_line where;
};

} // namespace detail

template <class T, int R> class in;
template <class T, int R> class inout;

/// An immutable array value of rank R: what every operation returns.
template <class T, int R = 1> class expr : public detail::kernel_array {
  static_assert(detail::check_array_type<T, R>());

public:
  /// The elements' type.
  using value_type = T;

  /// The number of axes.
  static constexpr int rank = R;

  /// Copying from an `inout`, or a view of one, takes its value now.
  expr(const expr &other) : kernel_array(), node_(detail::snapshot(other.node_)) {}

  /// Gives a named `expr` a new value. It writes no memory.
  expr &operator=(const expr &other) & { // NOLINT(bugprone-unhandled-self-assignment)
    node_ = detail::snapshot(other.node_);
    return *this;
  }
  template <class X> void operator=(const X &) && {
    static_assert(sizeof(X) == 0, "this store would be lost: the left side is a value, not memory; "
                                  "assign to an out or inout, or to a slice of one");
  }

  /// Writes the elements that `y[...]` or `y(i, j)` names. Those yield a const `expr` and no class
  /// of their own, so that `auto` and templates see a plain one.
  template <class X> void operator=(const X &value) const && {
    detail::assign_elements<T, R>(node_, value);
  }

  /// The number of elements.
  index_t size() const { return node_.size(); }

  /// The length of an axis. A negative axis counts from the end.
  index_t extent(int axis) const { return node_.extent(axis); }

  /// The value of an array of rank 0.
  operator T() const
    requires(R == 0)
  {
    return detail::item_of<T>(node_);
  }

  /// Reads one element. It is const, so that a store to a struct does not compile and get lost.
  template <detail::integer... Is>
    requires(sizeof...(Is) + 1 == R)
  const T operator()(detail::located_index first, Is... rest) const {
    return detail::read_element<T>(node_, first, detail::to_index(rest)...);
  }

  /// A view by slices, integers and `newaxis`.
  template <class... Ss>
    requires(!detail::has_index_array<Ss...> &&
             (sizeof...(Ss) != R || detail::integer_count_v<Ss...> != R))
  auto operator()(const Ss &...subscripts) const {
    return rearranged<detail::subscripted_rank<R, Ss...>()>(
        detail::subscripted(node_, subscripts...));
  }

  /// Gathers by an array of indices or an integer for each of the first axes. They broadcast.
  template <class... Ss>
    requires detail::has_index_array<Ss...>
  auto operator()(const Ss &...subscripts) const {
    return detail::gather_elements(*this, subscripts...);
  }

  /// Gathers along the first axis. The result has the axes of the indices, and then the others.
  auto operator[](const detail::located_indices<0> &at) const { return gather_rows(*this, at); }
  auto operator[](const detail::located_indices<1> &at) const { return gather_rows(*this, at); }
  auto operator[](const detail::located_indices<2> &at) const { return gather_rows(*this, at); }
  auto operator[](const detail::located_indices<3> &at) const { return gather_rows(*this, at); }
  auto operator[](const detail::located_indices<4> &at) const { return gather_rows(*this, at); }
  auto operator[](const detail::located_indices<5> &at) const { return gather_rows(*this, at); }
  auto operator[](const detail::located_indices<6> &at) const { return gather_rows(*this, at); }

  /// The elements whose mask is true, in row-major order, or with a mask of rank 1 those rows. Only
  /// the device knows how many there are.
  template <detail::array_operand M>
    requires std::same_as<detail::element_t<M>, bool>
  auto operator[](const M &mask) const {
    static_assert(R > 0 && (detail::rank_v<M> == R || detail::rank_v<M> == 1),
                  "a mask must have the rank of its array, or rank 1 to select rows");
    if constexpr (detail::rank_v<M> == R)
      return rearranged<1>(detail::select_node(node_, detail::read_operand(mask)));
    else
      return detail::select_rows(*this, detail::read_operand(mask));
  }

private:
  friend detail::internals;
  friend class in<T, R>;
  friend class inout<T, R>;
  struct keep_memory {};

  expr(detail::internals, const detail::node &node) : node_(detail::snapshot(node)) {}
  expr(keep_memory, const detail::node &node) : node_(node) {}

  template <int Q> expr<T, Q> rearranged(const detail::node &node) const {
    return detail::internals::make<expr<T, Q>>(node);
  }

  detail::node node_;
};

namespace detail {

template <class T, int R> expr<T, R> make_expr(const node &node) {
  return internals::make<expr<T, R>>(node);
}

/// An operand that is about to be read: an array's node, or a scalar as an array of rank 0.
template <class X> node read_operand(const X &x) {
  if constexpr (array_operand<X>) {
    static_assert(std::is_base_of_v<expr<element_t<X>, rank_v<X>>, X>,
                  "an out parameter is write-only; declare it inout to read it");
    return internals::node(x);
  } else {
    static_assert(check_array_type<element_t<X>, 0>());
    return scalar_node<element_t<X>>(x);
  }
}

template <class X> constexpr bool check_array_operand() {
  static_assert(array_operand<X>, "this operation takes an in, an inout or an expr");
  return true;
}

/// `map` without its conveniences. The result is an array even if every operand is a scalar.
template <class F, class... Xs> auto map_array(F f, const Xs &...xs) {
  using U =
      std::remove_cvref_t<decltype(detail::call(f, std::declval<const element_t<Xs> &>()...))>;
  static_assert(!std::is_void_v<U>, "a mapped function must return the new element");
  return make_expr<U, common_rank_v<Xs...>>(map_node<U, element_t<Xs>...>(f, read_operand(xs)...));
}

/// Like `static_cast`, but defined for every value: floats saturate, and NaN becomes 0.
template <class U, class T> U convert(const T &value) {
  if constexpr (integer<U> && !std::is_same_v<U, bool> && real_float<T>) {
    using F = widened_t<T>;
    constexpr auto highest =
        static_cast<U>(unsigned_t<U>(~unsigned_t<U>{0}) >> int{signed_integer<U>});
    constexpr U lowest = static_cast<U>(~highest);
    constexpr F half_limit = static_cast<F>((highest >> 1) + 1);
    constexpr F limit = half_limit <= std::numeric_limits<F>::max() / 2
                            ? 2 * half_limit
                            : std::numeric_limits<F>::infinity();
    const F f = value;
    if (f >= limit)
      return highest;
    if (f > static_cast<F>(lowest))
      return static_cast<U>(f);
    return f < 0 ? lowest : U{0};
  } else if constexpr (complex_number<T> && !complex_number<U> && number<U>) {
    return detail::convert<U>(value.real());
  } else if constexpr (complex_number<U> && !complex_number<T> && number<T>) {
    return U(static_cast<real_t<U>>(value));
  } else {
    return static_cast<U>(value);
  }
}

template <class U> struct convert_to {
  template <class T> U operator()(const T &value) const { return detail::convert<U>(value); }
};

/// `x` with elements of type U, read now.
template <class U, class X> node converted_node(const X &x) {
  if constexpr (std::is_same_v<U, element_t<X>>)
    return read_operand(x);
  else if constexpr (array_operand<X>)
    return internals::node(map_array(convert_to<U>{}, x));
  else
    return scalar_node(detail::convert<U>(x));
}

template <class X> node index_node(const X &x) {
  return internals::node(map_array([](element_t<X> index) { return to_index(index); }, x));
}

} // namespace detail
} // namespace axle

#include <axle/detail/restore_macros.h>
