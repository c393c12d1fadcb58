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

/// Calls `f` with the positions along each axis of `x` but the first. They broadcast together.
template <int R, class F> auto with_row_positions(const node &x, F f) {
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return f(with_trailing_axes<1, R - 2 - K>(iota_node(x.extent(K + 1)))...);
  }(std::make_integer_sequence<int, R - 1>{});
}

template <class T, int R, int Q>
auto gather_rows(const expr<T, R> &x, const located_indices<Q> &at) {
  static_assert(R > 0, "x[indices] needs an array with at least one axis");
  const index_t n = x.extent(0);
  const source_line where = at.where;
  auto rows = map_array([=](index_t i) { return check_index(i, n, where) ? i : 0; },
                        make_expr<index_t, Q>(at.indices));
  // An index out of range reads row 0 instead, which has to exist.
  node::require((n > 0) | (capacity(at.indices) == 0), fault::element_index, 0, n, where);
  const node &source = internals::node(x);
  return make_expr<T, Q + R - 1>(with_row_positions<R>(source, [&](const auto &...others) {
    return gather_node(source, with_trailing_axes<Q, R - 1>(internals::node(rows)), others...);
  }));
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

template <bool Adds, class Y, class I, class V>
void scatter_rows(const Y &y, const I &indices, const V &value, source_line where) {
  using T = element_t<Y>;
  constexpr int R = rank_v<Y>, Q = rank_v<I>;
  static_assert(is_output<Y>, "a scatter writes to an out or an inout, or to a view of one");
  static_assert(R > 0, "a scatter needs an output with at least one axis");
  static_assert(check_indices<I>() && check_array_type<T, Q + R - 1>());
  static_assert(rank_v<V> < Q + R, "the value has more axes than the rows it is stored in");
  if constexpr (check_storable<T, element_t<V>>()) {
    const index_t n = y.extent(0);
    const node rows = with_trailing_axes<Q, R - 1>(index_node(indices));
    auto inside = map_array([=](index_t i) { return check_index(i, n, where); },
                            make_expr<index_t, Q + R - 1>(rows));
    using Term = std::conditional_t<Adds, widened_t<T>, T>;
    const auto terms = make_expr<Term, rank_v<V>>(converted_node<Term>(value));
    auto write = [&]<class A>(const node &place) {
      with_row_positions<R>(place, [&](const auto &...others) {
        scatter_node<A, Adds>(place, converted_node<A>(terms), internals::node(inside), rows,
                              others...);
      });
    };
    if constexpr (Adds && (sizeof(T) < 4 || integer128<T>)) {
      // Narrow atomics would touch their neighbours, and round a 16-bit float at each term.
      using A = std::conditional_t<integer128<T>, spread_integer,
                                   std::conditional_t<narrow_float<T>, float, unsigned>>;
      const node sums = scratch_node(converted_node<A>(y));
      write.template operator()<A>(sums);
      y = axle::cast<T>(make_expr<A, R>(sums));
    } else {
      write.template operator()<T>(internals::node(y));
    }
  }
}

/// How often each of `n` bins occurs where the mask is set.
template <class B, class M> expr<index_t> count_bins(const B &bins, const M &mask, index_t n) {
  const node counts = scratch_node(internals::node(full(index_t{0}, n)));
  scatter_node<index_t, true>(counts, scalar_node(index_t{1}), internals::node(mask),
                              internals::node(bins));
  return make_expr<index_t, 1>(counts);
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

} // namespace detail

/// Writes `value`, broadcast, to the rows `indices` of `y`. Of repeated indices, any one wins.
template <class Y, class I, class V>
void scatter(const Y &y, const I &indices, const V &value,
             detail::call_site where = detail::call_site()) {
  detail::scatter_rows<false>(y, indices, value, where);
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
    detail::scatter_rows<true>(y, indices, value, where);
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
  static_assert(detail::check_array_operand<I>() && detail::check_indices<I>());
  const index_t count = detail::to_index(n);
  auto bins = detail::make_expr<index_t, detail::rank_v<I>>(detail::index_node(indices));
  auto inside =
      detail::map_array([=](index_t i) { return detail::check_index(i, count, where); }, bins);
  return detail::count_bins(bins, inside, count);
}

/// Counts the elements in `bins` equal parts of the range from `low` to `high`. Only the last part
/// includes its upper edge. Elements outside the range, and NaNs, are not counted.
template <class X, detail::integer N>
expr<index_t> histogram(const X &x, N bins, double low, double high,
                        detail::call_site where = detail::call_site()) {
  using T = detail::widened_t<detail::element_t<X>>;
  using F = std::conditional_t<std::is_same_v<T, float>, float, double>;
  static_assert(detail::check_array_operand<X>() && detail::real_number<T>,
                "a histogram needs real numbers");
  const index_t count = detail::to_index(bins);
  constexpr double largest = std::numeric_limits<double>::max();
  const bool is_range = (-largest <= low) & (low < high) & (high <= largest);
  detail::node::require(is_range, detail::fault::empty_range, 0, 0, where);
  // The GPU goes on after a fault, so a bad range gets no bins.
  const detail::binning<F> bin_of(is_range ? count : 0, low, high);
  auto found = detail::map_array(
      [=](const detail::element_t<X> &value) { return bin_of(static_cast<F>(value)); }, x);
  return detail::count_bins(found, found >= 0, count);
}

} // namespace axle

#include <axle/detail/restore_macros.h>
