// Sorting, selecting by rank, searching and grouping. axle.h leaves this out, so that its names
// clash with no program's own.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/runs.h>
#include <axle/detail/searching.h>

namespace axle {

/// Turns the order round. Equal elements still keep theirs.
inline constexpr detail::descending_t descending{};

/// Makes `searchsorted` give the place after equal elements.
inline constexpr detail::right_t right{};

namespace detail {

template <class X, class Less, class... Os>
using sort_arguments =
    order_arguments<element_t<X>, rank_v<X>, axis_option | descending_option, Less, Os...>;

template <class F> struct neighbours {
  F low, high;

  /// NumPy's linear rule, but that an infinity counts only if it has some weight.
  F blend(F part) const {
    const F gap = high - low;
    return part == 0 || low == high           ? low
           : part == 1                        ? high
           : part == F(0.5) || gap - gap != 0 ? (1 - part) * low + part * high
           : part < F(0.5)                    ? low + gap * part
                                              : high - gap * (1 - part);
  }
};

} // namespace detail

/// Each line along an axis, by default the last, in stable order. Numbers are in that of `<`, with
/// -0 before +0 and NaN last. A comparator may come before the options.
template <detail::array_operand X, class Less = detail::no_option, class... Os>
auto sort(const X &x, Less less = {}, const Os &...) {
  using how = detail::sort_arguments<X, Less, Os...>;
  return detail::sorted(detail::dense(x), how::order(less), how::axis);
}

/// The positions along the axis from which `sort` takes its elements. The two zeros are equal.
template <detail::array_operand X, class Less = detail::no_option, class... Os>
auto argsort(const X &x, Less less = {}, const Os &...) {
  using how = detail::sort_arguments<X, Less, Os...>;
  return detail::sorted_positions(detail::dense(x), how::order(less), how::axis);
}

/// The pair of keys and values, which broadcast together, in the order of `argsort(keys)`.
template <detail::array_operand K, class V, class Less = detail::no_option, class... Os>
auto sort_by_key(const K &keys, const V &values, Less less = {}, const Os &...) {
  using Key = detail::element_t<K>;
  using Value = detail::element_t<V>;
  using Pair = detail::keyed<Key, Value>;
  const auto own = detail::dense(
      detail::map_array([](const Key &key, const Value &) { return key; }, keys, values));
  const auto along = detail::dense(
      detail::map_array([](const Key &, const Value &value) { return value; }, keys, values));
  using how = detail::sort_arguments<decltype(own), Less, Os...>;
  if constexpr (sizeof(Pair) <= detail::max_sorted_size) {
    const auto pairs = detail::sorted_pairs(own, along, how::order(less), how::axis);
    return std::pair(detail::map_array(&Pair::key, pairs), detail::map_array(&Pair::value, pairs));
  } else {
    const auto order = detail::sorted_positions(own, how::order(less), how::axis);
    return std::pair(axle::take_along_axis(own, order, axis<how::axis>),
                     axle::take_along_axis(along, order, axis<how::axis>));
  }
}

/// The pair of each line's `k` largest elements, in descending order, and their positions. Ties go
/// to the lower position. A comparator and an axis may follow.
template <detail::array_operand X, detail::integer I, class Less = detail::no_option,
          class O = detail::no_option>
auto top_k(const X &x, I k, Less less = {}, const O & = {},
           detail::call_site where = detail::call_site()) {
  using how = detail::order_arguments<detail::element_t<X>, detail::rank_v<X>, detail::axis_option,
                                      Less, O>;
  const auto lines = detail::dense(x);
  const index_t n = lines.extent(how::axis), count = detail::to_index(k);
  detail::node::require((count >= 0) & (count <= n), detail::fault::top_count, count, n, where);
  const auto places =
      detail::sorted_positions(lines, how::template order<true>(less), how::axis, {0, count});
  return std::pair(axle::take_along_axis(lines, places, axis<how::axis>), places);
}

/// The value below which the share `q` of the elements lies, blended linearly between the two
/// nearest. It has the type of `mean`, and is NaN if there is a NaN or there are no elements.
template <detail::array_operand X, detail::real_number Q, class First = detail::no_option,
          class Second = detail::no_option>
auto quantile(const X &x, Q q, const First & = {}, const Second & = {},
              detail::call_site where = detail::call_site()) {
  using T = detail::element_t<X>;
  static_assert(detail::real_number<T>, "median and quantile need real numbers");
  using F = detail::mean_t<T>;
  using Ends = detail::neighbours<F>;
  using how = detail::reduction<X, detail::several_axes_option, First, Second>;
  constexpr bool merges = how::axis == detail::all_axes || how::axis >= detail::several_axes;
  constexpr int along = merges ? how::folded_rank : how::axis;
  const bool is_valid = (q >= 0) & (q <= 1);
  detail::node::require(is_valid, detail::fault::quantile_range, 0, 0, where);

  const auto lines = [&] {
    if constexpr (merges)
      return detail::with_merged_axes<how::axes>(x);
    else
      return detail::dense(x);
  }();
  const index_t n = lines.extent(along), count = n < 2 ? n : 2;
  const double place = is_valid && n > 0 ? static_cast<double>(q) * static_cast<double>(n - 1) : 0;
  const index_t below = static_cast<index_t>(place), first = below < n - count ? below : n - count;
  const auto part = static_cast<F>(place - static_cast<double>(first));
  auto join = [](const Ends &a, const Ends &b) { return Ends{a.low, b.high}; };
  const auto nearest = detail::map_array(
      [](const T &value) { return Ends{static_cast<F>(value), static_cast<F>(value)}; },
      detail::sorted(lines, detail::by_value<T, false>{}, along, {first, count}));
  const auto results = detail::map_array(
      [=](const Ends &ends, bool has_nan) {
        return n == 0 || has_nan ? static_cast<F>(NAN) : ends.blend(part);
      },
      detail::make_expr<Ends, how::folded_rank>(
          detail::reduce_node<Ends>(detail::internals::node(nearest), join, along, false)),
      [&] {
        if constexpr (detail::integer<T>)
          return false;
        else
          return axle::any(lines != lines, axis<along>);
      }());
  return how::template shaped<F>(detail::internals::node(results));
}

/// `quantile(x, 0.5)`.
template <detail::array_operand X, class... Os> auto median(const X &x, const Os &...options) {
  return axle::quantile(x, 0.5, options...);
}

/// For each of `x`, how many elements of a sorted vector come before it. A comparator,
/// `descending` and `right` may follow.
template <detail::array_operand S, class X, class Less = detail::no_option, class... Os>
auto searchsorted(const S &sorted, const X &x, Less less = {}, const Os &...) {
  static_assert(detail::rank_v<S> == 1, "searchsorted searches in a vector");
  using T = detail::either_t<detail::element_t<S>, detail::element_t<X>>;
  using how =
      detail::order_arguments<T, 1, detail::descending_option | detail::right_option, Less, Os...>;
  const auto places =
      detail::places_in<how::has(detail::right_option), how::has(detail::descending_option)>(
          detail::make_expr<T, 1>(detail::converted_node<T>(detail::dense(sorted))),
          detail::make_expr<T, detail::rank_v<X>>(detail::converted_node<T>(x)), how::order(less));
  if constexpr (detail::array_operand<X>)
    return places;
  else
    return static_cast<index_t>(places);
}

/// Whether each of `x` equals an element of `set`, which may be in any order.
template <class X, detail::array_operand S> auto isin(const X &x, const S &set) {
  using T = detail::either_t<detail::element_t<S>, detail::element_t<X>>;
  const expr<T> members = axle::sort(axle::cast<T>(detail::flattened(set)));
  const index_t n = members.size();
  const auto found = detail::map_array(
      [&](const T &value, index_t place) { return place < n && members(place) == value; },
      axle::cast<T>(x), axle::searchsorted(members, x));
  if constexpr (detail::array_operand<X>)
    return found;
  else
    return static_cast<bool>(found);
}

/// Two sorted vectors as one. Of equal elements, those of `a` come first. A comparator and
/// `descending` may follow.
template <detail::array_operand A, detail::array_operand B, class Less = detail::no_option,
          class... Os>
auto merge(const A &a, const B &b, Less less = {}, const Os &...) {
  static_assert(detail::rank_v<A> == 1 && detail::rank_v<B> == 1, "merge takes two vectors");
  using T = detail::either_t<detail::element_t<A>, detail::element_t<B>>;
  return detail::merged(
      detail::make_expr<T, 1>(detail::converted_node<T>(detail::dense(a))),
      detail::make_expr<T, 1>(detail::converted_node<T>(detail::dense(b))),
      detail::order_arguments<T, 1, detail::descending_option, Less, Os...>::order(less));
}

/// The different elements in order, as a selection. All NaNs count as one.
template <detail::array_operand X> auto unique(const X &x) {
  const auto all = axle::sort(detail::flattened(x));
  return all[detail::runs_of_sorted(all).starts()];
}

/// The pair of `unique(x)` and how often each occurs.
template <detail::array_operand X> auto unique_counts(const X &x) {
  const auto all = axle::sort(detail::flattened(x));
  const detail::run_bounds runs = detail::runs_of_sorted(all);
  return std::pair(runs.first_of(all), runs.fold<index_t>(index_t{1}, detail::add{}));
}

/// The pair of `unique(x)` and, in the shape of `x`, each element's position in it.
template <detail::array_operand X> auto unique_inverse(const X &x) {
  const auto whole = detail::dense(x);
  const auto flat = detail::flattened(whole);
  const auto [all, order] = axle::sort_by_key(flat, detail::positions_in(flat, 0));
  const expr<bool> starts = detail::runs_of_sorted(all).starts();
  const auto places = axle::local<index_t>(flat.size());
  axle::scatter(places, order, axle::cumsum(starts) - 1);
  return [&]<int... K>(std::integer_sequence<int, K...>, const auto &sorted) {
    return std::pair(sorted[starts], axle::reshape(places, whole.extent(K)...));
  }(std::make_integer_sequence<int, detail::rank_v<X>>{}, all);
}

/// For each run of equal neighbours among the keys, the pair of its first key and the fold of its
/// values with an associative operator. Both are selections.
template <detail::array_operand K, class V, class Op>
auto reduce_by_key(const K &keys, const V &values, Op op) {
  using T = detail::element_t<V>;
  using U = detail::folded_t<Op, T, T>;
  const auto own = detail::dense(keys);
  const detail::run_bounds runs = detail::checked_runs(own, values);
  if constexpr (std::is_void_v<U>)
    return std::pair(own, values);
  else
    return std::pair(runs.first_of(own), runs.fold<detail::accumulator_t<Op, U, T>>(values, op));
}

/// The same with each run's sum, in the type of `sum`.
template <detail::array_operand K, class V> auto reduce_by_key(const K &keys, const V &values) {
  const auto own = detail::dense(keys);
  const detail::run_bounds runs = detail::checked_runs(own, values);
  return std::pair(runs.first_of(own),
                   runs.fold<detail::total_t<detail::element_t<V>>>(values, detail::add{}));
}

} // namespace axle

#include <axle/detail/restore_macros.h>
