// Binary searches in sorted vectors. Where many are made, a small table of answers shortens each.
// Whatever the elements are, a search ends, and reads only elements that exist.
#pragma once

#include <axle/detail/orders.h>

namespace axle::detail {

/// The first of `low` to `high - 1` for which the test fails, or `high`.
template <class Test> index_t first_failing(index_t low, index_t high, const Test &holds) {
  for (index_t count = high - low; count > 0;) {
    const index_t half = count >> 1;
    const bool goes_up = holds(low + half);
    low = goes_up ? low + half + 1 : low;
    count = goes_up ? count - half - 1 : half;
  }
  return low;
}

/// Equal parts of the range from a vector's first number to its last. Later ones in the order never
/// lie in an earlier part.
template <class T> struct value_parts {
  using F = std::conditional_t<real_float<T> && sizeof(T) <= sizeof(float), float, double>;
  F first, scale;

  int part_of(const T &value, int parts, bool descending) const {
    const F place = (static_cast<F>(value) - first) * scale;
    return detail::is_nan(value) ? (descending ? 0 : parts - 1)
           : place > 0 ? (place < static_cast<F>(parts) ? static_cast<int>(place) : parts - 1)
                       : 0;
  }
};

/// How many of `line` come before each of `x`, or with `Right` do not come after it.
template <bool Right, bool Descending, class T, int R, class Order>
expr<index_t, R> places_in(const expr<T> &line, const expr<T, R> &x, const Order &order) {
  const index_t n = line.size();
  auto place = [&](const T &value, index_t low, index_t high) {
    return detail::first_failing(low, high, [&](index_t i) {
      return Right ? !order(value, line(i)) : order(line(i), value);
    });
  };
  if constexpr (!has_keys<Order> || R == 0) {
    return map_array([&](const T &value) { return place(value, 0, n); }, x);
  } else {
    using Parts = value_parts<T>;
    using F = typename Parts::F;
    constexpr index_t searches_for_each = 32, most_parts = 1 << 20;
    const index_t wanted = capacity(internals::node(x)) / searches_for_each;
    const index_t useful = wanted < n / 2 ? wanted : n / 2;
    const int parts = static_cast<int>(useful < most_parts ? useful : most_parts - 1) + 1;
    const auto range = map_array(
        [&](index_t count) {
          const F first = count > 0 ? static_cast<F>(line(0)) : 0;
          const F span = (count > 0 ? static_cast<F>(line(count - 1)) : 0) - first;
          const bool spreads = Descending ? span < 0 : span > 0;
          return Parts{first, spreads ? static_cast<F>(parts) / span : 0};
        },
        n);
    const expr<index_t> starts = map_array(
        [&](index_t part, const Parts &by) {
          return detail::first_failing(
              0, n, [&](index_t i) { return by.part_of(line(i), parts, Descending) < part; });
        },
        axle::iota(parts + 1), range);
    return map_array(
        [&](const T &value, const Parts &by) {
          const int part = by.part_of(value, parts, Descending);
          return place(value, starts(part), starts(part + 1));
        },
        x, range);
  }
}

/// Each element finds how many of those before it are the first vector's.
template <class T, class Order>
expr<T> merged(const expr<T> &a, const expr<T> &b, const Order &order) {
  constexpr int run_bits = 6;
  const index_t m = a.size(), n = b.size();
  auto share = [&](index_t taken, index_t low, index_t high) {
    const index_t least = taken > n ? taken - n : 0, most = taken < m ? taken : m;
    return detail::first_failing(low < least ? least : low, high < most ? high : most,
                                 [&](index_t i) { return !order(b(taken - 1 - i), a(i)); });
  };
  const expr<index_t> shares = map_array([&](index_t run) { return share(run << run_bits, 0, m); },
                                         axle::iota(((m + n) >> run_bits) + 1));
  return map_array(
      [&](index_t taken) -> T {
        const index_t before = shares(taken >> run_bits);
        const index_t i = share(taken, before, before + (taken & ((1 << run_bits) - 1))),
                      j = taken - i;
        return j == n || (i < m && !order(b(j), a(i))) ? a(i) : b(j);
      },
      axle::iota(m + n));
}

} // namespace axle::detail
