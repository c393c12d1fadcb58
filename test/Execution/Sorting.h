// What the tests of sorts share: keys of every kind, and the order that they must come out in.
#pragma once

// libstdc++ 12's stable_sort calls a function that it marks as deprecated.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#include "Axes.h"
#include "Surroundings.h"

#include <axle/all.h>

#include <numeric>

/// `<` with NaN last.
inline constexpr auto before = [](const auto &a, const auto &b) {
  return a < b || (b != b && a == a); // NOLINT(misc-redundant-expression)
};
inline constexpr auto after = [](const auto &a, const auto &b) { return before(b, a); };

template <class T, class Less> std::vector<index_t> order_of(const host<T> &x, Less less) {
  std::vector<index_t> order(x.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](index_t a, index_t b) { return less(x[a], x[b]); });
  return order;
}

/// Any representation, and so among floats NaNs of both signs.
template <class T> host<T> any_bits(index_t n) {
  return generate(n, [](index_t) {
    const std::uint64_t words[] = {random_bits(), random_bits()};
    T value;
    __builtin_memcpy(static_cast<void *>(&value), words, sizeof value);
    return value;
  });
}

inline host<float> special_floats(index_t n) {
  return generate(n, [](index_t) {
    const float all[] = {0.0f, -0.0f, inf, -inf, not_a_number, -not_a_number, 1, -1, 0x1p-149f};
    return all[random_bits() % std::size(all)];
  });
}

/// Random, few, equal, sorted, reversed, and varying in one digit or in two that lie apart.
template <class T> std::vector<host<T>> patterns(index_t n) {
  std::vector<host<T>> all;
  all.push_back(any_bits<T>(n));
  all.push_back(integers<T>(n, -2, 2));
  all.push_back(integers<T>(n, 7, 7));
  all.push_back(generate(n, [](index_t i) { return static_cast<T>(i); }));
  all.push_back(generate(n, [](index_t i) { return static_cast<T>(-i); }));
  all.push_back(generate(n, [](index_t) { return static_cast<T>(random_bits() & 0xff00); }));
  all.push_back(generate(n, [](index_t) { return static_cast<T>(random_bits() & 0x10003); }));
  return all;
}

/// Around the tiles of each sort, with and without `--small-tiles`.
inline std::vector<index_t> sort_sizes() {
  std::vector<index_t> all{0, 1, 2, 3, 33, 20011};
  for (const index_t tile : {16, 256, 512, 1024, 1536, 2048, 4096, 6144, 8192, 12288})
    if (is_simulated() || !has_few_sizes() || tile == 2048)
      all.insert(all.end(), {tile - 1, tile, tile + 1});
  return all;
}

template <class T> host<T> line_of(const matrix<T> &x, int along, index_t line) {
  return generate(along == 0 ? x.rows : x.columns,
                  [&](index_t k) { return along == 0 ? x(k, line) : x(line, k); });
}

template <class T, class Less> auto orders_of_lines(const matrix<T> &x, int along, Less less) {
  return generate(along == 0 ? x.columns : x.rows,
                  [&](index_t line) { return order_of(line_of(x, along, line), less); });
}

struct record {
  short group;
  char tag;
  int number;

  bool operator<(const record &other) const { return group < other.group; }
  bool operator==(const record &) const = default;
};

/// Too large to go through a sort itself.
struct bulky {
  double weight;
  index_t number, rest[3];

  bool operator==(const bulky &) const = default;
};

inline host<record> records(index_t n) {
  return generate(n, [](index_t i) {
    return record{static_cast<short>(random_bits() % 50), 'a', static_cast<int>(i)};
  });
}

inline host<bulky> bulkies(index_t n) {
  return generate(
      n, [](index_t i) { return bulky{static_cast<double>(random_bits() % 50), i, {1, -i, 3}}; });
}
