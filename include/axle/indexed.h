// Reads and writes at positions that depend on the data.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/elementwise.h>
#include <axle/parameters.h>
#include <axle/sources.h>

#include <limits>

namespace axle {

namespace detail {

template <class I> constexpr bool check_indices() {
  static_assert(integer<element_t<I>> && !std::same_as<element_t<I>, bool>,
                "indices must be integers");
  return true;
}

/// `x`, of rank Q, followed by `Added` axes that stretch.
template <int Q, int Added> node with_trailing_axes(node x) {
  for (int axis = Q; axis < Q + Added; ++axis)
    x.insert_axis(axis);
  return x;
}

/// Calls `f` with indices for each axis of `x`: the given ones from axis `First` on, and else its
/// positions. They broadcast to the shape of `x`, with that of the given ones in place of their
/// axes.
template <int R, int First, class F, int... Qs>
auto with_all_indices(const node &x, F f, const expr<index_t, Qs> &...given) {
  constexpr int after = R - First - int{sizeof...(Qs)};
  constexpr int own = common_rank_v<expr<index_t, Qs>...>;
  return
      [&]<int... B, int... A>(std::integer_sequence<int, B...>, std::integer_sequence<int, A...>) {
        return f(with_trailing_axes<1, First - 1 - B + own + after>(iota_node(x.extent(B)))...,
                 with_trailing_axes<Qs, after>(internals::node(given))...,
                 with_trailing_axes<1, after - 1 - A>(iota_node(x.extent(R - after + A)))...);
      }(std::make_integer_sequence<int, First>{}, std::make_integer_sequence<int, after>{});
}

/// The indices are in range.
template <int First, class T, int R, int... Qs>
auto gather_at(const expr<T, R> &x, const expr<index_t, Qs> &...indices) {
  const node &source = internals::node(x);
  return make_expr<T, R - int{sizeof...(Qs)} + common_rank_v<expr<index_t, Qs>...>>(
      with_all_indices<R, First>(
          source, [&](const auto &...all) { return gather_node(source, all...); }, indices...));
}

template <class X> auto select_rows(const X &x, const node &mask) {
  return detail::gather_at<0>(x, make_expr<index_t, 1>(select_node(iota_node(x.extent(0)), mask)));
}

template <class I> auto as_indices(const I &indices) {
  static_assert(check_indices<I>());
  return make_expr<index_t, rank_v<I>>(index_node(indices));
}

template <int Q>
auto checked_indices(const expr<index_t, Q> &indices, index_t n, source_line where) {
  auto safe = map_array([=](index_t i) { return check_index(i, n, where) ? i : 0; }, indices);
  // An index out of range reads element 0 instead, which has to exist.
  node::require((n > 0) | (capacity(internals::node(indices)) == 0), fault::element_index, 0, n,
                where);
  return safe;
}

template <class T, int R, int Q>
auto gather_rows(const expr<T, R> &x, const located_indices<Q> &at) {
  static_assert(R > 0, "x[indices] needs an array with at least one axis");
  return detail::gather_at<0>(
      x, detail::checked_indices(make_expr<index_t, Q>(at.indices), x.extent(0), at.where));
}

template <class S> auto subscript_indices(const S &subscript, index_t n) {
  if constexpr (array_operand<S>) {
    return detail::checked_indices(detail::as_indices(subscript), n, {});
  } else {
    const index_t index = to_index(subscript);
    node::require((-n <= index) & (index < n), fault::view_index, index, n);
    return detail::checked_indices(detail::as_indices(index < 0 ? index + n : index), n, {});
  }
}

template <class X, class... Ss> auto gather_elements(const X &x, const Ss &...subscripts) {
  constexpr bool valid = ((integer<element_t<Ss>> && !std::same_as<element_t<Ss>, bool>) && ...);
  static_assert(valid, "beside an array of indices a subscript is another, or an integer; for a "
                       "mask write x[mask], and for a later axis use axle::take");
  static_assert(sizeof...(Ss) <= rank_v<X>, "more subscripts than the array has axes");
  if constexpr (valid && sizeof...(Ss) <= rank_v<X>)
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      return detail::gather_at<0>(x, detail::subscript_indices(subscripts, x.extent(K))...);
    }(std::make_integer_sequence<int, sizeof...(Ss)>{});
  else
    return expr<element_t<X>, rank_v<X>>(x);
}

template <class Y> inline constexpr bool is_inout = parameter_access_v<Y> == access::inout;
template <class Y>
inline constexpr bool is_output = is_inout<Y> || parameter_access_v<Y> == access::out;

/// A 128-bit integer in words that add without carries, as atomics do. Three hold 22 bits each.
struct spread_integer {
  explicit spread_integer(uint128 value)
      : words{static_cast<std::uint64_t>(value & part),
              static_cast<std::uint64_t>(value >> 22 & part),
              static_cast<std::uint64_t>(value >> 44 & part),
              static_cast<std::uint64_t>(value >> 66)} {}

  template <integer128 I> explicit operator I() const {
    return static_cast<I>(words[0] + (uint128{words[1]} << 22) + (uint128{words[2]} << 44) +
                          (uint128{words[3]} << 66));
  }

  friend spread_integer operator+(spread_integer a, const spread_integer &b) {
    for (int k = 0; k < 4; ++k)
      a.words[k] += b.words[k];
    return a;
  }

  static constexpr unsigned part = (1u << 22) - 1;
  std::uint64_t words[4];
};

/// What atomics work on in place of a T. Narrow ones would touch their neighbours, and round a
/// 16-bit float at each term.
template <class T, merge How>
using atomic_t = std::conditional_t<
    How == merge::replace || (sizeof(T) >= 4 && !integer128<T>), T,
    std::conditional_t<
        integer128<T>, spread_integer,
        std::conditional_t<
            narrow_float<T>, float,
            std::conditional_t<How == merge::least || How == merge::largest, int, unsigned>>>>;

template <merge How, class Y, class I, class V>
void scatter_rows(const Y &y, const I &indices, const V &value, source_line where) {
  using T = element_t<Y>;
  constexpr int R = rank_v<Y>, Q = rank_v<I>;
  static_assert(is_output<Y>, "a scatter writes to an out or an inout, or to a view of one");
  static_assert(R > 0, "a scatter needs an output with at least one axis");
  static_assert(check_indices<I>() && check_array_type<T, Q + R - 1>());
  static_assert(rank_v<V> < Q + R, "the value has more axes than the rows it is stored in");
  if constexpr (check_storable<T, element_t<V>>()) {
    const index_t n = y.extent(0);
    const auto rows = detail::as_indices(indices);
    auto inside = map_array(
        [=](index_t i) { return check_index(i, n, where); },
        make_expr<index_t, Q + R - 1>(with_trailing_axes<Q, R - 1>(internals::node(rows))));
    using Term = std::conditional_t<How == merge::add, widened_t<T>, T>;
    const auto terms = make_expr<Term, rank_v<V>>(converted_node<Term>(value));
    auto write = [&]<class A>(const node &place) {
      with_all_indices<R, 0>(
          place,
          [&](const auto &...all) {
            scatter_node<A, How>(place, converted_node<A>(terms), internals::node(inside), all...);
          },
          rows);
    };
    using Wide = atomic_t<T, How>;
    if constexpr (!std::is_same_v<Wide, T>) {
      const node copy = scratch_node(converted_node<Wide>(y));
      write.template operator()<Wide>(copy);
      y = axle::cast<T>(make_expr<Wide, R>(copy));
    } else {
      write.template operator()<T>(internals::node(y));
    }
  }
}

/// For each of `n` bins, the sum of the weights that go there where the mask is set.
template <class B, class M, class W>
auto fill_bins(const B &bins, const M &mask, const W &weights, index_t n) {
  using A = element_t<W>;
  const node totals = scratch_node(internals::node(full(A{}, n)));
  scatter_node<A, merge::add>(totals, read_operand(weights), internals::node(mask),
                              internals::node(bins));
  return make_expr<A, 1>(totals);
}

template <class I, class W>
auto weigh_indices(const I &indices, const W &weights, index_t n, source_line where) {
  static_assert(check_array_operand<I>());
  auto bins = detail::as_indices(indices);
  auto inside = map_array([=](index_t i) { return check_index(i, n, where); }, bins);
  return detail::fill_bins(bins, inside, weights, n);
}

/// Finds a value's bin among equal ones, or -1. Their edges are NumPy's: a `linspace` in `double`,
/// rounded to F. Distances are taken between halves, since the width of a range may overflow.
template <class F> class binning {
public:
  binning(index_t bins, double low, double high)
      : bins_(bins), half_low_(low / 2),
        half_step_((high / 2 - low / 2) / static_cast<double>(bins)),
        first_(static_cast<F>(low < -largest ? -largest : low)),
        last_(static_cast<F>(high > largest ? largest : high)),
        half_first_(static_cast<F>(low) / 2),
        scale_(static_cast<F>(bins) / (static_cast<F>(high) / 2 - half_first_)),
        quick_bins_(static_cast<F>(bins < 1 << 30 ? bins : 1 << 30)),
        slack_(4 * std::numeric_limits<F>::epsilon() *
               (static_cast<F>(bins) + (-first_ > last_ ? -first_ : last_) / 2 * scale_)) {}

  index_t operator()(F value) const {
    const F position = (value * F{0.5} - half_first_) * scale_;
    if (position > 0 && position < quick_bins_) {
      const auto guess = static_cast<std::uint32_t>(position);
      const F fraction = position - static_cast<F>(guess);
      if (fraction > slack_ && fraction < 1 - slack_)
        return guess;
    }
    if (!(value >= first_ && value <= last_) || bins_ <= 0)
      return -1;
    // So near an edge that rounding may have put the position on its wrong side.
    index_t bin =
        position >= 0 && position < static_cast<F>(bins_) ? static_cast<index_t>(position) : bins_;
    bin = bin < bins_ ? bin : bins_ - 1;
    while (bin > 0 && value < edge(bin))
      --bin;
    while (bin + 1 < bins_ && value >= edge(bin + 1))
      ++bin;
    return bin;
  }

private:
  static constexpr double largest = std::numeric_limits<F>::max();

  F edge(index_t bin) const {
    const double offset = static_cast<double>(bin) * half_step_; // apart, so that it does not fuse
    return static_cast<F>(2 * (half_low_ + offset));
  }

  index_t bins_;
  double half_low_, half_step_;
  F first_, last_, half_first_, scale_;
  F quick_bins_; // a GPU converts to and from 32 bits much faster
  F slack_;
};

template <class X, class W>
auto weigh_values(const X &x, const W &weights, index_t bins, double low, double high,
                  source_line where) {
  using T = widened_t<element_t<X>>;
  using F = std::conditional_t<std::is_same_v<T, float>, float, double>;
  static_assert(check_array_operand<X>() && real_number<T>, "a histogram needs real numbers");
  constexpr double largest = std::numeric_limits<double>::max();
  const bool is_range = (-largest <= low) & (low < high) & (high <= largest);
  node::require(is_range, fault::empty_range, 0, 0, where);
  // The GPU goes on after a fault, so a bad range gets no bins.
  const binning<F> bin_of(is_range ? bins : 0, low, high);
  auto found =
      map_array([=](const element_t<X> &value) { return bin_of(static_cast<F>(value)); }, x);
  return detail::fill_bins(found, found >= 0, weights, bins);
}

} // namespace detail

/// Writes `value`, broadcast, to the rows `indices` of `y`. Of repeated indices, any one wins.
template <class Y, class I, class V>
void scatter(const Y &y, const I &indices, const V &value,
             detail::call_site where = detail::call_site()) {
  detail::scatter_rows<detail::merge::replace>(y, indices, value, where);
}

/// Adds `value`, broadcast, to the rows `indices` of `y`, in any order.
template <class Y, class I, class V>
void scatter_add(const Y &y, const I &indices, const V &value,
                 detail::call_site where = detail::call_site()) {
  using T = detail::element_t<Y>;
  static_assert(detail::is_inout<Y>, "scatter_add reads its output too; declare it inout");
  static_assert(detail::number<T>,
                "scatter_add needs numbers; add a struct's members in arrays of their own");
  static_assert(!std::same_as<T, bool>, "bools have no sum to add to; scatter true instead");
  if constexpr (detail::number<T> && !std::same_as<T, bool>)
    detail::scatter_rows<detail::merge::add>(y, indices, value, where);
}

/// Writes `x[mask]` to the front of `y`, and returns its length. Throws if `y` is too short.
template <class Y, class X, class M>
index_t copy_if(const Y &y, const X &x, const M &mask,
                detail::call_site where = detail::call_site()) {
  using T = detail::element_t<Y>;
  static_assert(detail::is_output<Y> && detail::rank_v<Y> == 1,
                "copy_if writes to an out or an inout of rank 1, or to a view of one");
  static_assert(detail::check_array_operand<X>() &&
                detail::check_storable<T, detail::element_t<X>>());
  static_assert(std::same_as<detail::element_t<M>, bool>, "a mask must be an array of bools");
  const expr<T> kept = detail::make_expr<T, detail::rank_v<X>>(detail::converted_node<T>(x))[mask];
  const index_t count = kept.size(), room = y.size();
  detail::node::require(count <= room, detail::fault::output_too_short, count, room, where);
  detail::compact_node(detail::internals::node(y), detail::internals::node(kept));
  return count;
}

/// How often each of 0 to `n - 1` occurs. Throws if anything else does.
template <class I, detail::integer N>
expr<index_t> bincount(const I &indices, N n, detail::call_site where = detail::call_site()) {
  return detail::weigh_indices(indices, index_t{1}, detail::to_index(n), where);
}

/// Counts the elements in `bins` equal parts of the range from `low` to `high`. Only the last part
/// includes its upper edge. Elements outside the range, and NaNs, are not counted.
template <class X, detail::integer N>
expr<index_t> histogram(const X &x, N bins, double low, double high,
                        detail::call_site where = detail::call_site()) {
  return detail::weigh_values(x, index_t{1}, detail::to_index(bins), low, high, where);
}

} // namespace axle

#include <axle/detail/restore_macros.h>
