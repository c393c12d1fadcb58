// Runs of equal keys, and searches in sorted vectors.
// RUN: %on-every-device execution-groups

#include "Chain.h"
#include "Sorting.h"

#include <map>

AXLE_KERNEL auto run_sums(ax::in<int> keys, ax::in<short> values) {
  return ax::reduce_by_key(keys, values);
}
AXLE_KERNEL auto run_chains(ax::in<int> keys, ax::in<chain8> values) {
  return ax::reduce_by_key(keys, values, compose{}).second;
}

TEST(each_run_is_folded_in_order) {
  for (const index_t n : some_sizes())
    for (const unsigned length : {1, 9, 5000}) {
      const auto keys =
          generate(n, [&, key = 0](index_t) mutable { return key ^= random_bits() % length == 0; });
      const auto values = any_bits<short>(n);
      const auto links = generate(n, random_chain<chain8>);
      std::vector<int> firsts;
      std::vector<std::int64_t> sums;
      std::vector<chain8> chains;
      for (index_t i = 0; i < n; ++i)
        if (i == 0 || keys[i] != keys[i - 1]) {
          firsts.push_back(keys[i]);
          sums.push_back(values[i]);
          chains.push_back(links[i]);
        } else {
          sums.back() += values[i];
          chains.back() = compose{}(chains.back(), links[i]);
        }
      const auto [own, totals] = ax::launch<run_sums>(keys, values);
      expect_each(own, std::ssize(firsts), [&](index_t i) { return firsts[i]; });
      expect_each(totals, std::ssize(firsts), [&](index_t i) { return sums[i]; });
      expect_each(ax::launch<run_chains>(keys, links), std::ssize(firsts),
                  [&](index_t i) { return chains[i]; });
    }
  expect_error(ax::errc::shape, [] { ax::launch<run_sums>(host<int>(3), host<short>(2)); });
}

// The element's size sets the length of a thread's run.
template <class T> AXLE_KERNEL index_t peaks_at_odd(ax::in<T> x, ax::out<T> peaks, ax::out<T> own) {
  const auto is_odd = x % 2 != 0;
  ax::copy_if(own(slice{.step = -2}), x, is_odd);
  return ax::copy_if(peaks, ax::cummax(x), is_odd);
}

template <class T> static void check_peaks(index_t n, unsigned one_in) {
  const auto x = generate(n, [&](index_t i) {
    return static_cast<T>((i * 50 / n + random_bits() % 9) * 2 + (random_bits() % one_in == 0));
  });
  std::vector<T> peaks, own;
  for (T most = 0; const T each : x)
    if (most = std::max(most, each); each % 2 != 0) {
      peaks.push_back(most);
      own.push_back(each);
    }
  const index_t count = std::ssize(own);
  auto got = upload(host<T>(count + 1)), spread = upload(host<T>(2 * count));
  expect_same(ax::launch<peaks_at_odd<T>>(x, got, spread), count);
  expect_each(got, count + 1, [&](index_t i) { return i < count ? peaks[i] : T{}; });
  expect_each(spread, 2 * count,
              [&](index_t i) { return i % 2 != 0 ? own[count - 1 - i / 2] : T{}; });
}

TEST(results_of_a_scan_are_selected_at_any_density) {
  for (const index_t n : {77, 30011})
    for (const unsigned one_in : {1, 3, 200}) {
      check_peaks<std::int8_t>(n, one_in);
      check_peaks<int>(n, one_in);
      check_peaks<std::int64_t>(n, one_in);
    }
}

AXLE_KERNEL auto run_means(ax::in<float> keys, ax::in<float> values) {
  const auto [own, sums] = ax::reduce_by_key(keys[values > 0], values[values > 0]);
  return std::pair(own, sums / ax::reduce_by_key(keys[values > 0], 1).second);
}

TEST(a_run_has_its_first_key) {
  const auto [keys, means] = ax::launch<run_means>(
      host<float>{-0.0f, 7, 0.0f, not_a_number, not_a_number}, host<float>{1, -1, 2, 3, 4});
  expect_elements(keys, {-0.0f, not_a_number, not_a_number});
  expect_elements(means, {1.5f, 3, 4});
}

template <class T> AXLE_KERNEL auto different(ax::in<T, 2> x) {
  const auto [values, counts] = ax::unique_counts(x);
  const auto [again, places] = ax::unique_inverse(x);
  return std::tuple(ax::unique(x), values, counts, again, places);
}

TEST(unique_and_its_forms) {
  for (const shape s : {shape{0, 3}, {1, 1}, {7, 9}, {101, 99}}) {
    const auto x = random_matrix<int>(s, -300, 300);
    std::map<int, index_t> seen;
    for (const int value : x.elements)
      ++seen[value];
    const std::vector<std::pair<int, index_t>> want(seen.begin(), seen.end());
    const auto [plain, values, counts, again, places] = ax::launch<different<int>>(upload(x));
    for (const ax::array<int> *each : {&plain, &values, &again})
      expect_each(*each, std::ssize(want), [&](index_t i) { return want[i].first; });
    expect_each(counts, std::ssize(want), [&](index_t i) { return want[i].second; });
    expect_matrix(places, s, [&](index_t i, index_t j) {
      return index_t{std::distance(seen.begin(), seen.find(x(i, j)))};
    });
  }
}

TEST(the_zeros_are_one_value_and_so_are_the_nans) {
  const auto [plain, values, counts, again, places] = ax::launch<different<float>>(
      ax::array<float, 2>(host<float>{not_a_number, -0.0f, 2, -not_a_number, 0.0f}, 1, 5));
  expect_elements(plain, {-0.0f, 2, not_a_number});
  expect_elements(values, {-0.0f, 2, not_a_number});
  expect_elements(counts, {2, 1, 2});
  expect_elements(download(places).elements, {2, 0, 1, 2, 0});
}

template <class T> AXLE_KERNEL auto places_of(ax::in<T> sorted, ax::in<T> x) {
  return std::tuple(ax::searchsorted(sorted, x), ax::searchsorted(sorted, x, ax::right),
                    ax::searchsorted(ax::flip(sorted), x, ax::descending),
                    ax::isin(x, ax::flip(sorted)));
}

template <class T> static void check_search(host<T> sorted, const host<T> &x) {
  std::ranges::sort(sorted, before);
  auto low = [&](index_t i) {
    return index_t{std::ranges::lower_bound(sorted, x[i], before) - sorted.begin()};
  };
  auto high = [&](index_t i) {
    return index_t{std::ranges::upper_bound(sorted, x[i], before) - sorted.begin()};
  };
  const auto [left, right, falling, found] = ax::launch<places_of<T>>(sorted, x);
  expect_each(left, x.size(), low);
  expect_each(right, x.size(), high);
  expect_each(falling, x.size(), [&](index_t i) { return sorted.size() - high(i); });
  expect_each(found, x.size(),
              [&](index_t i) { return low(i) < high(i) && sorted[low(i)] == x[i]; });
}

TEST(searches_agree_with_the_standard_library) {
  for (const index_t n : {0, 1, 2, 1000}) {
    for (host<std::int64_t> &sorted : patterns<std::int64_t>(n))
      check_search(std::move(sorted), integers<std::int64_t>(3000, -1100, 1100));
    check_search(any_bits<std::int64_t>(n), any_bits<std::int64_t>(3000));
    check_search(integers<float>(n, -50, 50), integers<float>(3000, -60, 60));
    check_search(integers<float>(n, -1, 1), special_floats(3000));
    check_search(special_floats(n), special_floats(3000));
    check_search(any_bits<float>(n), any_bits<float>(3000));
  }
}

AXLE_KERNEL auto one_place(ax::in<int> sorted, double x) {
  return std::pair(ax::searchsorted(sorted, x), ax::isin(x, sorted));
}

TEST(a_scalar_is_compared_in_the_common_type) {
  const host<int> sorted{1, 2, 3};
  expect(ax::launch<one_place>(sorted, 2.5) == std::pair(index_t{2}, false));
  expect(ax::launch<one_place>(sorted, 2.0) == std::pair(index_t{1}, true));
}

AXLE_KERNEL auto joined(ax::in<record> a, ax::in<record> b) { return ax::merge(a, b); }

TEST(a_merge_is_stable) {
  for (const index_t m : {0, 1, 64, 3001})
    for (const index_t n : {0, 63, 2000}) {
      auto a = records(m), b = records(n);
      ax::launch<joined>(a, b); // out of order, it must still stay within them
      std::ranges::sort(a, {}, &record::group);
      std::ranges::sort(b, {}, &record::group);
      host<record> want(m + n);
      std::merge(a.begin(), a.end(), b.begin(), b.end(), want.begin());
      expect_elements(ax::launch<joined>(a, b), want);
    }
}

AXLE_KERNEL auto running_gaps(ax::in<int> x) {
  return ax::cumsum(ax::roll(x, -3) * 3 - x + ax::pad(x, 4, 0, ax::edge)(slice{0, -4}) * 5);
}

TEST(a_scan_reads_the_neighbours_of_its_elements) {
  for (const index_t n : sizes(1)) {
    const auto x = integers<int>(n, -999, 999);
    expect_each(ax::launch<running_gaps>(x), n, [&, sum = std::int64_t{0}](index_t i) mutable {
      return sum += x[(i + 3) % n] * 3 - x[i] + x[std::max<index_t>(i - 4, 0)] * 5;
    });
  }
}
