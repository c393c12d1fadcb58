// Borrowed memory with extents and strides.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/host_array.h>

namespace axle {

namespace detail::adl {

template <template <class, int> class View, class T, int R, bool OnHost>
class basic_view : public host_array<T, R, OnHost> {
  using base = host_array<T, R, OnHost>;

public:
  /// Views one element.
  explicit basic_view(T *data)
    requires(R == 0)
      : basic_view(data, index_list<0>()) {}

  /// Views row-major elements.
  basic_view(T *data, index_list<R> extents)
      : base(region::row_major(data, sizeof(T), R, extents.values)) {}

  /// Strides count elements, and may be negative or zero.
  basic_view(T *data, index_list<R> extents, index_list<R> strides)
      : base(region::strided(data, sizeof(T), R, extents.values, strides.values)) {}

  /// Adds const.
  template <class U>
    requires(std::is_same_v<const U, T> && !std::is_const_v<U>)
  basic_view(const View<U, R> &other) : base(internals::node(other)) {}

  /// The address of the element whose indices are all 0.
  T *data() const { return this->first(); }

  /// Sets every element, on the default stream.
  void fill(const std::remove_const_t<T> &value) const
    requires(!std::is_const_v<T>)
  {
    fill_memory({this->node_, OnHost}, __builtin_addressof(value));
  }

  /// A view by slices, integers and `newaxis`.
  template <class... Ss> auto operator()(const Ss &...subscripts) const {
    return rearranged<subscripted_rank<R, Ss...>()>(
        detail::subscripted(this->node_, subscripts...));
  }

private:
  friend internals;
  basic_view(internals, const region &elements) : base(elements) {}

  template <int Q> View<T, Q> rearranged(const region &elements) const {
    return internals::make<View<T, Q>>(elements);
  }
};

} // namespace detail::adl

/// Borrows device memory: `view<float, 2>(pointer, {rows, cols})`, with `{strides}` after them
/// unless it is row-major. T may be const.
template <class T, int R = 1> class view : public detail::adl::basic_view<view, T, R, false> {
public:
  using detail::adl::basic_view<axle::view, T, R, false>::basic_view;

  /// Only a named view can be pointed elsewhere. To write elements, use `copy`.
  view &operator=(const view &) & = default;
  view(const view &) = default;
};

/// Like `view`, over host memory.
template <class T, int R = 1>
class host_view : public detail::adl::basic_view<host_view, T, R, true> {
public:
  using detail::adl::basic_view<axle::host_view, T, R, true>::basic_view;

  /// Only a named view can be pointed elsewhere. To write elements, use `copy`.
  host_view &operator=(const host_view &) & = default;
  host_view(const host_view &) = default;
};

/// Copies between arrays, views and contiguous host ranges of one shape, whatever their strides, on
/// the default stream. The two may overlap. Waits if `to` is on the host.
template <class From, class To> void copy(From &&from, To &&to) {
  detail::copy_on(nullptr, std::forward<From>(from), std::forward<To>(to));
}

} // namespace axle

#include <axle/detail/restore_macros.h>
