// Arrays that own device memory.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/view.h>

namespace axle {

namespace detail {

namespace adl {
struct uninitialized_t {};
} // namespace adl
using adl::uninitialized_t;

template <class A>
concept extent_or_tag = std::integral<A> || std::same_as<A, uninitialized_t>;

} // namespace detail

/// After an array's extents, saves zeroing its elements.
inline constexpr detail::uninitialized_t uninitialized{};

/// Row-major device memory of rank R. It can be moved but not copied.
template <class T, int R = 1> class array : public detail::adl::host_array<T, R, false> {
  static_assert(!std::is_const_v<T>, "an array's elements cannot be const; use a const array");
  using base = detail::adl::host_array<T, R, false>;

public:
  /// No elements, or at rank 0 one that is zero.
  array() : base(R == 0 ? allocate() : nothing()) {}

  /// One extent for each axis. The elements are zero, unless `uninitialized` follows.
  template <detail::extent_or_tag... As>
    requires(sizeof...(As) > 0)
  explicit array(As... extents) : base(allocate(extents...)) {}

  /// The same with another array's `extents()`.
  explicit array(const detail::adl::extent_list<R> &extents)
      : base(detail::allocate_array(sizeof(T), R, extents.data(), true)) {}
  array(const detail::adl::extent_list<R> &extents, detail::uninitialized_t)
      : base(detail::allocate_array(sizeof(T), R, extents.data(), false)) {}

  /// Copies host elements in. Above rank 1, the extents follow.
  template <std::integral... Is>
  explicit array(const std::vector<T> &elements, Is... extents)
      : base(upload_vector(elements, extents...)) {}

  /// The same for any contiguous host range.
  template <detail::host_range X, std::integral... Is>
    requires std::is_same_v<const detail::pointee_t<X>, const T>
  explicit array(const X &elements, Is... extents)
      : base(upload(detail::memory_of(elements).elements, extents...)) {}

  /// Leaves `other` without elements.
  array(array &&other) noexcept : base(std::exchange(other.node_, nothing())) {}

  /// Frees the old elements, and takes over those of `other`.
  array &operator=(array &&other) noexcept {
    const detail::region taken = std::exchange(other.node_, nothing());
    detail::free_array(std::exchange(this->node_, taken).data);
    return *this;
  }

  /// Does not wait. The memory is reused only after the work that uses it.
  ~array() { detail::free_array(this->node_.data); }

  /// The device address of the first element.
  T *data() { return this->first(); }
  const T *data() const { return this->first(); }

  /// The ordinal of the GPU that holds the elements, or -1 on the CPU.
  int device() const { return detail::device_of(this->node_.data); }

  /// Sets every element, on the default stream.
  void fill(const T &value) { rearranged<R>(this->node_).fill(value); }

  /// A view of all elements.
  operator view<T, R>() { return rearranged<R>(this->node_); }

  /// The same, read-only.
  operator view<const T, R>() const { return rearranged<R>(this->node_); }

  /// A view by slices, integers and `newaxis`.
  template <class... Ss> auto operator()(const Ss &...subscripts) {
    return rearranged<R>(this->node_)(subscripts...);
  }
  template <class... Ss> auto operator()(const Ss &...subscripts) const {
    return rearranged<R>(this->node_)(subscripts...);
  }

private:
  friend detail::internals;
  array(detail::internals, const detail::region &owned) : base(owned) {}

  template <int Q> view<T, Q> rearranged(const detail::region &elements) {
    return detail::internals::make<view<T, Q>>(elements);
  }
  template <int Q> view<const T, Q> rearranged(const detail::region &elements) const {
    return detail::internals::make<view<const T, Q>>(elements);
  }

  static detail::region nothing() { return {.element_size = sizeof(T), .rank = R}; }

  template <class... As> static detail::region allocate(As... given) {
    constexpr int integers = detail::integer_count_v<As...>;
    constexpr bool is_integer[] = {std::integral<As>..., false};
    static_assert(sizeof...(As) == 0 ||
                      (integers == R && sizeof...(As) <= R + 1 && !is_integer[integers]),
                  "an array takes one extent for each axis, then uninitialized if you like");
    [[maybe_unused]] auto extent = []<class A>([[maybe_unused]] A one) {
      if constexpr (std::integral<A>)
        return detail::to_index(one);
      else
        return index_t{0};
    };
    const index_t extents[R + sizeof...(As) + 1] = {extent(given)...};
    return detail::allocate_array(sizeof(T), R, extents, sizeof...(As) == integers);
  }

  template <class... Is> static detail::region upload(const detail::region &from, Is... given) {
    static_assert(sizeof...(Is) == R || (R == 1 && sizeof...(Is) == 0),
                  "give one extent for each axis after the elements");
    const index_t extents[R + sizeof...(Is) + 1] = {detail::to_index(given)..., from.size()};
    return detail::upload_array(sizeof(T), R, extents, from.data,
                                static_cast<std::size_t>(from.size()));
  }

  template <class... Is>
  static detail::region upload_vector(const std::vector<T> &elements, Is... extents) {
    if constexpr (std::is_same_v<T, bool>) {
      const std::vector<unsigned char> bytes(elements.begin(), elements.end());
      return upload(detail::memory_of(bytes).elements, extents...);
    } else {
      return upload(detail::memory_of(elements).elements, extents...);
    }
  }
};

} // namespace axle

#include <axle/detail/restore_macros.h>
