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

samples values_in(const std::vector<band> &bands, const value_at &value, index_t start = 0) {
  samples all;
  for (const band &each : bands) {
    all.push_back({start + each.first_rank, 1, {}});
    std::ranges::transform(each.places, std::back_inserter(all.back().values), value);
  }
  return all;
}

template <class T> std::vector<band> bands_of_bits(index_t length) {
  return bands_of(
      length, [](index_t i) { return static_cast<double>(xs.as<T>(i)); }, 0,
      static_cast<double>(std::numeric_limits<T>::max()));
}

/// Calls `visit(row, key)` for a few rows from the first to the last.
template <class Visit> void for_some_rows(shape matrix, Visit visit) {
  for (const line run : runs_in(matrix.rows, 1))
    visit(run.first, [=](index_t j) { return double{xs(run.first * matrix.columns + j)}; });
}

problem with_floats(shape matrix) {
  problem made(matrix);
  made.add_input(xs, matrix.size());
  return made;
}

} // namespace

namespace problems {

template <class T> problem sort(shape vector) {
  problem made(vector);
  made.add_input<T>(xs, vector.size());
  made.add_output<T>(vector.size(), values_in(bands_of_bits<T>(vector.size()),
                                              [](index_t i) { return xs.as<T>(i); }));
  return made;
}

template problem sort<std::uint32_t>(shape);
template problem sort<std::uint64_t>(shape);

problem sort_pairs(shape vector) {
  problem made = sort<std::uint32_t>(vector);
  made.add_input(ys, vector.size());
  made.add_output(vector.size(), values_in(bands_of_bits<std::uint32_t>(vector.size()), ys));
  return made;
}

problem sort_rows(shape matrix) {
  samples expected;
  for_some_rows(matrix, [&](index_t row, const value_at &key) {
    expected.push_back(
        values_in({band_of(matrix.columns, key, -1, 2)}, key, row * matrix.columns).front());
  });
  problem made = with_floats(matrix);
  made.add_output(matrix.size(), std::move(expected));
  return made;
}

problem argsort(shape vector) {
  problem made = with_floats(vector);
  made.add_output<std::int64_t>(
      vector.size(), values_in(bands_of(vector.size(), xs, -1, 1), [](index_t i) { return i; }));
  return made;
}

problem top(shape matrix) {
  const index_t k = constants::top_count(matrix.rows, matrix.columns);
  samples values, places;
  for_some_rows(matrix, [&](index_t row, const value_at &key) {
    band best = bands_of(matrix.columns, [&](index_t j) { return -key(j); }, -1, 1).front();
    best.places.resize(k);
    values.push_back(values_in({best}, key, row * k).front());
    places.push_back(values_in({best}, [](index_t j) { return j; }, row * k).front());
  });
  problem made = with_floats(matrix);
  made.add_output(matrix.rows * k, std::move(values));
  made.add_output<std::int64_t>(matrix.rows * k, std::move(places));
  return made;
}

problem median(shape matrix) {
  samples expected;
  for_some_rows(matrix, [&](index_t row, const value_at &key) {
    const band middle = bands_of(matrix.columns, key, -1, 1)[1];
    auto at = [&](index_t rank) { return key(middle.places.at(rank - middle.first_rank)); };
    expected.push_back({row, 1, {(at((matrix.columns - 1) / 2) + at(matrix.columns / 2)) / 2}});
  });
  problem made = with_floats(matrix);
  made.add_output(matrix.rows, std::move(expected));
  return made;
}

problem reduce_by_key(shape vector) {
  constexpr noise rising{0, 0, 0, 0.01f};
  const index_t n = vector.size(), runs = rising.as<int>(n - 1) + 1;
  auto start = [&](index_t key) {
    return *std::ranges::partition_point(std::views::iota(index_t{0}, n),
                                         [&](index_t i) { return rising.as<int>(i) < key; });
  };
  problem made(vector);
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

problem unique_counts(shape vector) {
  const index_t n = vector.size(), range = n / constants::repeats;
  const noise keys{1, 0, static_cast<float>(range)};
  std::vector<double> counts(range + 1), values;
  for (index_t i = 0; i < n; ++i)
    ++counts[keys.as<int>(i)];
  for (index_t key = 0; key <= range; ++key)
    if (counts[key] > 0)
      values.push_back(static_cast<double>(key));
  std::erase(counts, 0);
  problem made(vector);
  made.add_input<int>(keys, n);
  made.add_output<int>(n, {{0, 1, values}}, std::ssize(values));
  made.add_output<std::int64_t>(n, {{0, 1, counts}}, std::ssize(values));
  return made;
}

problem searchsorted(shape vector) {
  const index_t length = vector.size() / constants::repeats;
  const float step = 2 / static_cast<float>(length);
  const noise rising{2, -1, -1 + step / 2, step};
  problem made = with_floats(vector);
  made.add_input(rising, length);
  made.add_output<std::int64_t>(vector.size(), sample_map(vector.size(), {}, [&](index_t i) {
                                  return *std::ranges::partition_point(
                                      std::views::iota(index_t{0}, length),
                                      [&](index_t k) { return rising(k) < xs(i); });
                                }));
  return made;
}

} // namespace problems
