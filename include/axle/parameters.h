// The array parameters of a kernel.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/elementwise.h>
#include <axle/expr.h>

namespace axle {

namespace detail {

template <class To, class From> constexpr bool check_storable() {
  constexpr bool loses_fraction = std::is_integral_v<To> && real_float<real_t<From>>;
  constexpr bool loses_imaginary = number<To> && !complex_number<To> && complex_number<From>;
  constexpr bool converts = (number<To> && number<From>) || std::is_convertible_v<From, To>;
  static_assert(!loses_fraction || loses_imaginary,
                "storing floating-point values in an integer array needs axle::cast");
  static_assert(!loses_imaginary, "storing complex values in a real array needs axle::cast, "
                                  "axle::real or axle::abs");
  static_assert(converts, "the value's elements do not convert to the array's element type");
  return converts;
}

template <class T, int R, class X> void store(const node &place, const X &value) {
  static_assert(rank_v<X> <= R, "the value has more axes than the array it is stored in");
  if constexpr (check_storable<T, element_t<X>>())
    store_node(place, converted_node<T>(value));
}

template <class T, int R, class X> void assign_elements(const node &elements, const X &value) {
  static_assert(rank_v<X> <= R, "the value has more axes than the elements it is stored in");
  if constexpr (check_storable<T, element_t<X>>())
    assign_node(elements, converted_node<T>(value));
}

namespace adl {

/// Elements of an `out`, by indices or by a mask.
template <class Elements> class write_only {
public:
  explicit write_only(const Elements &elements) : elements_(elements) {}

  template <class X> void operator=(const X &value) const && { std::move(elements_) = value; }
  void operator=(const write_only &) const = delete; // an out is write-only

private:
  const Elements elements_;
};

} // namespace adl
} // namespace detail

/// A read-only array parameter: the value that its memory held at launch.
template <class T, int R = 1> class in : public expr<T, R> {
public:
  in(const in &) = default;

  /// Lets a kernel be called as a function with any array that can be read. It takes the value now.
  in(const expr<T, R> &value) : expr<T, R>(value) {}

  /// Refused.
  void operator=(const in &) const = delete; // an `in` is read-only
  template <class X> void operator=(const X &) const {
    static_assert(sizeof(X) == 0, "an in parameter is read-only; declare it inout to write it");
  }

private:
  friend detail::internals;
  in(detail::internals tag, const detail::node &node) : expr<T, R>(tag, node) {}
};

/// A write-only array parameter, or a view of one. Assigning to it writes the elements.
template <class T, int R = 1> class out : public detail::kernel_array {
  static_assert(detail::check_array_type<T, R>());

public:
  /// The elements' type.
  using value_type = T;

  /// The number of axes.
  static constexpr int rank = R;

  out(const out &) = default;

  /// Writes the elements. The value broadcasts.
  const out &operator=(const out &value) const { return operator= <out>(value); }
  template <class X = T> const out &operator=(const X &value) const {
    detail::store<T, R>(node_, value);
    return *this;
  }

  /// The number of elements.
  index_t size() const { return node_.size(); }

  /// The length of an axis. A negative axis counts from the end.
  index_t extent(int axis) const { return node_.extent(axis); }

  /// A view by slices, integers and `newaxis`, to be assigned to.
  template <class... Ss> auto operator()(const Ss &...subscripts) const {
    if constexpr (detail::has_index_array<Ss...>)
      return detail::adl::write_only(readable()(subscripts...));
    else
      return rearranged<detail::subscripted_rank<R, Ss...>()>(
          detail::subscripted(node_, subscripts...));
  }

  /// Rows by their indices, or elements by a mask, to be assigned to.
  template <class X> auto operator[](const X &which) const {
    return detail::adl::write_only(readable()[which]);
  }

private:
  friend detail::internals;
  out(detail::internals, const detail::node &node) : node_(node) {}

  inout<T, R> readable() const { return detail::internals::make<inout<T, R>>(node_); }

  template <int Q> out<T, Q> rearranged(const detail::node &node) const {
    return detail::internals::make<out<T, Q>>(node);
  }

  detail::node node_;
};

/// An array parameter that is read and written, or a view of one. It names memory: each read sees
/// the stores before it.
template <class T, int R = 1> class inout : public expr<T, R> {
  using keep_memory = typename expr<T, R>::keep_memory;

public:
  inout(const inout &other) : expr<T, R>(keep_memory{}, other.node_) {}

  /// Writes the elements, after the whole value is computed. It broadcasts.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): a store reads its value first
  const inout &operator=(const inout &value) const { return operator= <inout>(value); }
  template <class X = T> const inout &operator=(const X &value) const {
    detail::store<T, R>(this->node_, value);
    return *this;
  }

  /// Lets a kernel that writes be called with an array that is also read.
  operator out<T, R>() const { return detail::internals::make<out<T, R>>(this->node_); }

  /// A view by slices, integers and `newaxis`, to be read or assigned to.
  template <class... Ss>
    requires(!detail::has_index_array<Ss...>)
  auto operator()(const Ss &...subscripts) const {
    return rearranged<detail::subscripted_rank<R, Ss...>()>(
        detail::subscripted(this->node_, subscripts...));
  }

  /// As for an `expr`, but the result can be assigned to at once.
  template <class... Ss>
    requires detail::has_index_array<Ss...>
  const auto operator()(const Ss &...subscripts) const {
    return detail::gather_elements(*this, subscripts...);
  }

  /// Likewise, by indices.
  const auto operator[](const detail::located_indices<0> &at) const {
    return gather_rows(*this, at);
  }
  const auto operator[](const detail::located_indices<1> &at) const {
    return gather_rows(*this, at);
  }
  const auto operator[](const detail::located_indices<2> &at) const {
    return gather_rows(*this, at);
  }
  const auto operator[](const detail::located_indices<3> &at) const {
    return gather_rows(*this, at);
  }
  const auto operator[](const detail::located_indices<4> &at) const {
    return gather_rows(*this, at);
  }
  const auto operator[](const detail::located_indices<5> &at) const {
    return gather_rows(*this, at);
  }
  const auto operator[](const detail::located_indices<6> &at) const {
    return gather_rows(*this, at);
  }

  /// Likewise, by a mask.
  template <detail::array_operand M>
    requires std::same_as<detail::element_t<M>, bool>
  const auto operator[](const M &mask) const {
    return expr<T, R>::operator[](mask);
  }

private:
  friend detail::internals;
  inout(detail::internals, const detail::node &node) : expr<T, R>(keep_memory{}, node) {}

  template <int Q> inout<T, Q> rearranged(const detail::node &node) const {
    return detail::internals::make<inout<T, Q>>(node);
  }
};

namespace detail {

template <class Y> constexpr bool check_updatable() {
  constexpr bool is_gathered = std::is_same_v<Y, const expr<element_t<Y>, rank_v<Y>>>;
  static_assert(!is_gathered, "y[...] += x would lose terms at repeated indices; use "
                              "axle::scatter_add, or for a mask axle::where");
  return !is_gathered;
}

} // namespace detail

#define AXLE_COMPOUND_ASSIGNMENT(assign, op)                                                       \
  /** `y += x` is `y = y + x`: a store for an inout, a new value for a named expr. */              \
  template <detail::array_operand Y, class X> void operator assign(Y &&y, const X &x) {            \
    if constexpr (detail::check_updatable<Y>())                                                    \
      static_cast<Y &&>(y) = y op x;                                                               \
  }
AXLE_COMPOUND_ASSIGNMENT(+=, +)
AXLE_COMPOUND_ASSIGNMENT(-=, -)
AXLE_COMPOUND_ASSIGNMENT(*=, *)
AXLE_COMPOUND_ASSIGNMENT(/=, /)
AXLE_COMPOUND_ASSIGNMENT(%=, %)
AXLE_COMPOUND_ASSIGNMENT(&=, &)
AXLE_COMPOUND_ASSIGNMENT(|=, |)
AXLE_COMPOUND_ASSIGNMENT(^=, ^)
AXLE_COMPOUND_ASSIGNMENT(<<=, <<)
AXLE_COMPOUND_ASSIGNMENT(>>=, >>)
#undef AXLE_COMPOUND_ASSIGNMENT

namespace detail::adl {

/// Refused: the usual three assignments would lose one array, since copying an `inout` only copies
/// its name.
template <class T, int R> void swap(inout<T, R> &, inout<T, R> &) noexcept {
  static_assert(sizeof(T) == 0, "swap would lose one of the arrays; write "
                                "'axle::expr<T> old = x; x = y; y = old;'");
}

} // namespace detail::adl

namespace detail {

template <class P> inline constexpr access parameter_access_v = access::value;
template <class T, int R> inline constexpr access parameter_access_v<expr<T, R>> = access::in;
template <class T, int R> inline constexpr access parameter_access_v<in<T, R>> = access::in;
template <class T, int R> inline constexpr access parameter_access_v<out<T, R>> = access::out;
template <class T, int R> inline constexpr access parameter_access_v<inout<T, R>> = access::inout;

/// Refused like `swap`: the old value that it returns would only name the new one.
template <class T, int R, class X> void exchange(inout<T, R> &, X &&) {
  static_assert(sizeof(T) == 0, "exchange would lose the old elements; write "
                                "'axle::expr<T> old = x; x = value;'");
}

} // namespace detail
} // namespace axle

// A qualified std::swap(x, y) has to be refused too, and only an overload can do that.
// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {
using axle::detail::exchange;
using axle::detail::adl::swap;
} // namespace std
// NOLINTEND(bugprone-std-namespace-modification)

#ifdef __AXLE_TRACE__
#include <axle/detail/entry.h>
#endif

#include <axle/detail/restore_macros.h>
