// Runs of equal neighbours in a vector.
#pragma once

#include <axle/detail/orders.h>

namespace axle::detail {

/// Where each run starts and ends.
struct run_bounds {
  template <class K, class Same>
  run_bounds(const expr<K> &keys, Same same)
      : changes(map_array([&](const K &before, const K &key) { return !same(before, key); },
                          axle::roll(keys, 1), keys)),
        ends(map_array(
            [&, last = keys.size() - 1](index_t i, const K &key, const K &after) {
              return i == last || !same(key, after);
            },
            positions_in(keys, 0), keys, axle::roll(keys, -1))) {}

  /// The fold of each run, as a selection.
  template <class A, class V, class Op> expr<A> fold(const V &values, Op op) const {
    return scanning<1, segments<1>>::run<A>(values, op, false, segments(changes))[ends];
  }

  /// Equal keys may still differ, as the two zeros do.
  template <class K> expr<K> first_of(const expr<K> &keys) const {
    if constexpr (integer<K>)
      return keys[ends];
    else
      return fold<K>(keys, [](const K &first, const K &) { return first; });
  }

  expr<bool> starts() const { return changes | (positions_in(changes, 0) == 0); }

  /// The first element's change says nothing, and a scan does not ask.
  expr<bool> changes, ends;
};

template <class T> auto default_order() {
  no_option none;
  return order_arguments<T, 1, 0, no_option>::order(none);
}

/// Of a vector in the default order. All NaNs are one run.
template <class T> run_bounds runs_of_sorted(const expr<T> &x) {
  return {x, [](const T &a, const T &b) { return !default_order<T>()(a, b); }};
}

template <class K, class V> auto checked_runs(const expr<K> &keys, const V &) {
  static_assert(rank_v<V> <= 1,
                "reduce_by_key takes a vector of keys, and a vector or a scalar of values");
  return run_bounds(keys, [](const K &a, const K &b) { return static_cast<bool>(a == b); });
}

} // namespace axle::detail
