// The orders that arrays are sorted and searched in, and the one sort that all operations share.
#pragma once

#include <axle/shapes.h>

#include <utility>

namespace axle::detail {

namespace adl {
struct descending_t {};
struct right_t {};
} // namespace adl
using adl::descending_t, adl::right_t;

template <> inline constexpr unsigned option_v<descending_t> = descending_option;
template <> inline constexpr unsigned option_v<right_t> = right_option;

template <class T>
using key_t = std::conditional_t<
    sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
    std::conditional_t<sizeof(T) == 4, std::uint32_t,
                       std::conditional_t<sizeof(T) == 8, std::uint64_t, uint128>>>;

/// Numbers as unsigned keys that lie in their order, with NaN after all others.
template <class T, bool Descending> struct by_value {
  using key = key_t<T>;
  static constexpr key sign = key{1} << (8 * sizeof(T) - 1), turned = Descending ? ~key{0} : 0;

  /// There are as many negative NaNs, which would come first. Taking it off moves them to the end.
  static constexpr key fraction() { return (key{1} << (std::numeric_limits<T>::digits - 1)) - 1; }

  /// Differs for any two representations.
  static key encode(const T &value) {
    auto bits = __builtin_bit_cast(key, value);
    if constexpr (real_float<T>)
      bits =
          static_cast<key>((bits ^ (bits >= sign ? static_cast<key>(~key{0}) : sign)) - fraction());
    else if constexpr (signed_integer<T>)
      bits ^= sign;
    return bits ^ turned;
  }

  static T decode(key bits) {
    bits ^= turned;
    if constexpr (real_float<T>) {
      bits += fraction();
      bits ^= bits >= sign ? sign : static_cast<key>(~key{0});
    } else if constexpr (signed_integer<T>) {
      bits ^= sign;
    }
    return __builtin_bit_cast(T, bits);
  }

  /// The same for both zeros, and for all NaNs.
  static key key_of(const T &value) {
    if constexpr (real_float<T>)
      return detail::is_nan(value) ? static_cast<key>(~turned) : encode(value == 0 ? T{} : value);
    else
      return encode(value);
  }

  bool operator()(const T &a, const T &b) const {
    const T &low = Descending ? b : a, &high = Descending ? a : b;
    return !detail::is_nan(low) && !(low >= high);
  }
};

template <class T, class Less, bool Descending> struct by_comparison {
  Less &is_less;

  bool operator()(const T &a, const T &b) const {
    return static_cast<bool>(Descending ? detail::call(is_less, b, a)
                                        : detail::call(is_less, a, b));
  }
};

template <class Order>
concept has_keys = requires { typename Order::key; };

struct own_order {
  template <class T> auto operator()(const T &a, const T &b) const -> decltype(a < b) {
    return a < b;
  }
};

/// What follows the arrays of an operation: perhaps a comparator, and then options.
template <class T, int R, unsigned Allowed, class Less, class... Os> struct order_arguments {
  static constexpr bool compares = option_v<Less> == 0 && !std::is_same_v<Less, no_option>;
  using parsed = options<R, Allowed, std::conditional_t<compares, no_option, Less>, Os...>;
  static constexpr int axis = parsed::axis_or(R - 1);
  static constexpr bool has(option wanted) { return (parsed::given & wanted) != 0; }

  template <bool Descending = has(descending_option)> static auto order(Less &less) {
    using Used = std::conditional_t<compares, Less, const own_order>;
    constexpr bool valid = std::is_invocable_v<Used &, const T &, const T &>;
    static_assert(valid || compares, "these elements have no operator <; pass a comparator");
    static_assert(valid || !compares, "the comparator cannot be called with two elements");
    if constexpr (!compares && real_number<T>)
      return by_value<T, Descending>{};
    else if constexpr (!valid)
      return [](const T &, const T &) { return false; };
    else if constexpr (compares)
      return by_comparison<T, Less, Descending>{less};
    else
      return by_comparison<T, Used, Descending>{natural};
  }

  static constexpr own_order natural{};
};

/// A selection gets memory of its own, and a length that the host knows.
template <class X> auto dense(const X &x) {
  static_assert(check_array_operand<X>());
  static_assert(rank_v<X> > 0, "this operation needs an array with at least one axis");
  node elements = read_operand(x);
  if constexpr (rank_v<X> == 1)
    elements.permute<0>();
  return make_expr<element_t<X>, rank_v<X>>(elements);
}

template <class X> auto flattened(const X &x) {
  if constexpr (rank_v<X> == 1)
    return detail::dense(x);
  else
    return axle::reshape(x, x.size());
}

/// `x` with the axes whose bits are set merged into one, which comes last.
template <unsigned Axes, class X> auto with_merged_axes(const X &x) {
  constexpr int rank = rank_v<X>, kept = rank - __builtin_popcount(Axes);
  if constexpr (kept == 0) {
    return detail::flattened(x);
  } else {
    constexpr auto source_of = [](int place) {
      unsigned rest = place < kept ? ~Axes : Axes;
      for (int skipped = place < kept ? 0 : kept; skipped < place; ++skipped)
        rest &= rest - 1;
      return __builtin_ctz(rest);
    };
    return [&]<int... K, int... M>(std::integer_sequence<int, K...>,
                                   std::integer_sequence<int, M...>) {
      return axle::reshape(axle::permute<source_of(K)..., source_of(kept + M)...>(x),
                           x.extent(source_of(K))..., (x.extent(source_of(kept + M)) * ...));
    }(std::make_integer_sequence<int, kept>{}, std::make_integer_sequence<int, rank - kept>{});
  }
}

/// The part of each sorted line that is wanted.
struct window {
  index_t first = 0, count = whole_line;
};

template <ordering How, class T, int R, class F>
auto run_sort(const expr<T, R> &x, F f, int axis, window part) {
  return make_expr<std::conditional_t<How == ordering::positions, index_t, T>, R>(
      sort_node<How, T>(internals::node(x), f, axis, part.first, part.count));
}

/// Where the sorted elements lie in `flat`, which is `x` in row-major order.
template <class T, int R, class Order>
auto sorted_addresses(const expr<T, R> &x, const expr<T> &flat, const Order &order, int axis,
                      window part) {
  return detail::run_sort<ordering::comparisons>(
      positions_in(x, all_axes), [&](index_t a, index_t b) { return order(flat(a), flat(b)); },
      axis, part);
}

template <class T, int R, class Order>
expr<T, R> sorted(const expr<T, R> &x, const Order &order, int axis, window part = {}) {
  if constexpr (has_keys<Order>) {
    using K = typename Order::key;
    return map_array([](K key) { return Order::decode(key); },
                     detail::run_sort<ordering::bits>(
                         map_array([](const T &value) { return Order::encode(value); }, x),
                         [](K key) { return key; }, axis, part));
  } else if constexpr (sizeof(T) <= max_sorted_size) {
    return detail::run_sort<ordering::comparisons>(x, order, axis, part);
  } else {
    const expr<T> flat = detail::flattened(x);
    return detail::gather_at<0>(flat, detail::sorted_addresses(x, flat, order, axis, part));
  }
}

template <class K, class V> struct keyed {
  K key;
  V value;
};

/// The two arrays have one shape, and a pair of their elements is small enough to sort.
template <class K, class V, int R, class Order>
auto sorted_pairs(const expr<K, R> &keys, const expr<V, R> &values, const Order &order, int axis,
                  window part = {}) {
  using P = keyed<K, V>;
  const auto pairs =
      map_array([](const K &key, const V &value) { return P{key, value}; }, keys, values);
  if constexpr (has_keys<Order>)
    return detail::run_sort<ordering::keys>(
        pairs, [](const P &pair) { return Order::key_of(pair.key); }, axis, part);
  else
    return detail::run_sort<ordering::comparisons>(
        pairs, [&](const P &a, const P &b) { return order(a.key, b.key); }, axis, part);
}

template <class T, int R, class Order>
expr<index_t, R> sorted_positions(const expr<T, R> &x, const Order &order, int axis,
                                  window part = {}) {
  if constexpr (has_keys<Order>) {
    return detail::run_sort<ordering::positions>(
        map_array([](const T &value) { return Order::key_of(value); }, x),
        [](typename Order::key key) { return key; }, axis, part);
  } else if constexpr (sizeof(keyed<T, index_t>) <= max_sorted_size) {
    return map_array(&keyed<T, index_t>::value,
                     detail::sorted_pairs(x, positions_in(x, axis), order, axis, part));
  } else {
    return detail::gather_at<0>(
        detail::flattened(positions_in(x, axis)),
        detail::sorted_addresses(x, detail::flattened(x), order, axis, part));
  }
}

} // namespace axle::detail
