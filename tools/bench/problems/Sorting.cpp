#include "../Constants.h"
#include "Problems.h"
#include "Reference.h"

#include <limits>
#include <ranges>

namespace {

/// Some neighbours in the stable order of a line.
struct band {
  index_t first_rank = 0;
  std::vector<index_t> places;
};

/// Of the keys from `low` up to but not including `high`.
band band_of(index_t length, const value_at &key, double low, double high) {
  const index_t parts = length > 1 << 20 ? core_count() : 1;
  std::vector<band> found(parts);
  run_in_parallel(parts, [&](index_t part) {
    band own;
    for (index_t i = length * part / parts; i < length * (part + 1) / parts; ++i)
      if (const double value = key(i); value < low)
        ++own.first_rank;
      else if (value < high)
        own.places.push_back(i);
    found[part] = std::move(own);
  });
  band all;
  for (const band &each : found) {
    all.first_rank += each.first_rank;
    all.places.insert(all.places.end(), each.places.begin(), each.places.end());
  }
  std::ranges::sort(all.places, {}, [&](index_t i) { return std::pair(key(i), i); });
  return all;
}

/// The first, the middle and the last of a line whose keys are uniform from `low` to `high`.
std::vector<band> bands_of(index_t length, const value_at &key, double low, double high) {
  const double reach = (high - low) * default_run / static_cast<double>(length),
               middle = (low + high) / 2;
  return {band_of(length, key, low, low + reach),
          band_of(length, key, middle - reach, middle + reach),
          band_of(length, key, high - reach, INFINITY)};
}

samples values_in(const std::vector<band> &bands, const value_at &value) {
  samples all;
  for (const band &each : bands) {
    all.push_back({each.first_rank, 1, {}});
    std::ranges::transform(each.places, std::back_inserter(all.back().values), value);
  }
  return all;
}

template <class T> std::vector<band> bands_of_bits(index_t length) {
  return bands_of(
      length, [](index_t i) { return static_cast<double>(xs.as<T>(i)); }, 0,
      static_cast<double>(std::numeric_limits<T>::max()));
}

} // namespace

namespace problems {

template <class T> problem sort(index_t n) {
  problem made(n);
  made.add_input<T>(xs, n);
  made.add_output<T>(n, values_in(bands_of_bits<T>(n), [](index_t i) { return xs.as<T>(i); }));
  return made;
}

template problem sort<std::uint32_t>(index_t);
template problem sort<std::uint64_t>(index_t);

problem sort_pairs(index_t n) {
  problem made = sort<std::uint32_t>(n);
  made.add_input(ys, n);
  made.add_output(n, values_in(bands_of_bits<std::uint32_t>(n), ys));
  return made;
}

problem reduce_by_key(index_t n) {
  constexpr noise rising{0, 0, 0, 0.01f};
  const index_t runs = rising.as<int>(n - 1) + 1;
  auto start = [&](index_t key) {
    return *std::ranges::partition_point(std::views::iota(index_t{0}, n),
                                         [&](index_t i) { return rising.as<int>(i) < key; });
  };
  problem made(n);
  made.add_input<int>(rising, n);
  made.add_input(ys, n);
  made.add_output<int>(n, sample_map(runs, {}, [](index_t key) { return key; }), runs);
  made.add_output(n,
                  sample_map(runs, {.absolute = 1e-4, .run = 500},
                             [&](index_t key) {
                               return fold(start(key), start(key + 1),
                                           [](index_t i) { return double{ys(i)}; });
                             }),
                  runs);
  return made;
}

problem unique_counts(index_t n) {
  const index_t range = n / constants::repeats;
  const noise keys{1, 0, static_cast<float>(range)};
  std::vector<double> counts(range + 1), values;
  for (index_t i = 0; i < n; ++i)
    ++counts[keys.as<int>(i)];
  for (index_t key = 0; key <= range; ++key)
    if (counts[key] > 0)
      values.push_back(static_cast<double>(key));
  std::erase(counts, 0);
  problem made(n);
  made.add_input<int>(keys, n);
  made.add_output<int>(n, {{0, 1, values}}, std::ssize(values));
  made.add_output<std::int64_t>(n, {{0, 1, counts}}, std::ssize(values));
  return made;
}

} // namespace problems
