// Sizes that no 32-bit integer holds. It needs a GPU with 40 GiB, so only `run.sh --huge` runs it.

#include "Check.h"

#include <axle/sort.h>

#include <functional>

using ax::slice;
using std::int64_t, std::uint64_t, std::uint8_t;

constexpr index_t two_to_32 = index_t{1} << 32;

template <class T> T element(const ax::array<T> &x, index_t i) {
  host<T> one(1);
  ax::copy(x(slice{i, i + 1}), one);
  return one[0];
}

template <class T> AXLE_KERNEL void fill(ax::out<T> y, T value) { y = value; }
template <class T> AXLE_KERNEL auto total(ax::in<T> x) { return ax::sum(x); }

AXLE_KERNEL void residues(ax::out<uint8_t> y) { y = ax::iota(y.size()) % 251; }
AXLE_KERNEL auto peak(ax::in<uint8_t> x) { return ax::argmax(x); }

TEST(map_and_reduce) {
  const index_t n = two_to_32 + 12345;
  ax::array<uint8_t> x(n);
  ax::launch<residues>(x);
  for (index_t i : {index_t{1}, two_to_32 / 2, two_to_32 - 1, two_to_32, n - 1})
    expect_same(element(x, i), static_cast<uint8_t>(i % 251));

  const uint64_t rest = n % 251, sum = n / 251 * (250 * 251 / 2) + rest * (rest - 1) / 2;
  expect_same(ax::launch<total<uint8_t>>(x), sum);
  expect_same(ax::launch<total<uint8_t>>(x(slice{.step = -1})), sum);
  expect_same(ax::launch<total<uint8_t>>(x(slice{.start = 1})), sum);
  expect_same(ax::launch<total<uint8_t>>(x(slice{.step = two_to_32})), uint64_t{two_to_32 % 251});

  ax::launch<fill<uint8_t>>(x(slice{.start = two_to_32 + 7}), uint8_t{255});
  expect_same(ax::launch<peak>(x), two_to_32 + 7);
}

AXLE_KERNEL auto running(ax::in<uint8_t> x) { return ax::cumsum(x); }
AXLE_KERNEL index_t out_of_place(ax::in<uint64_t> y) {
  return ax::count(y != ax::cast<uint64_t>(ax::iota(y.size()) + 1));
}

TEST(scan) {
  const index_t n = two_to_32 + 1;
  ax::array<uint8_t> x(n);
  ax::launch<fill<uint8_t>>(x(slice{.start = 1, .step = n - 2}), uint8_t{1});
  {
    auto y = ax::launch<running>(x);
    expect_same(element(y, 0), uint64_t{0});
    expect_same(element(y, n - 2), uint64_t{1});
    expect_same(element(y, n - 1), uint64_t{2});
  }
  ax::launch<fill<uint8_t>>(x, uint8_t{1});
  auto y = ax::launch<running>(x);
  expect_same(element(y, n - 1), uint64_t{n});
  expect_same(ax::launch<out_of_place>(y), index_t{0});
}

struct interval {
  index_t first, end;
};

AXLE_KERNEL interval join_all(index_t n) {
  auto units = ax::map([](index_t i) { return interval{i, i + 1}; }, ax::iota(n));
  return ax::reduce(units, interval{0, 0}, [](interval a, interval b) {
    return a.end == b.first && a.first >= 0 ? interval{a.first, b.end} : interval{-1, -2};
  });
}

TEST(ordered_reduction) {
  const interval all = ax::launch<join_all>(two_to_32 + 3);
  expect_same(all.first, index_t{0});
  expect_same(all.end, two_to_32 + 3);
}

AXLE_KERNEL float average(ax::in<float> x) { return ax::mean(x); }

TEST(floating_sums_of_ones) {
  ax::array<double> doubles(two_to_32 / 2, ax::uninitialized);
  ax::launch<fill<double>>(doubles, 1.0);
  expect_same(ax::launch<total<double>>(doubles), 2147483648.0);

  ax::array<float> floats(1 << 28, ax::uninitialized);
  ax::launch<fill<float>>(floats, 1.0f);
  expect_same(ax::launch<average>(floats), 1.0f);
}

AXLE_KERNEL void sort_bytes(ax::in<uint8_t> x, ax::out<uint8_t> y) { y = ax::sort(x); }
AXLE_KERNEL void merge_bytes(ax::inout<uint8_t> x) { x = ax::sort(x, std::less{}); }
AXLE_KERNEL auto disorder(ax::in<uint8_t> y) {
  return std::pair(ax::count(y(slice{1}) < y(slice{0, -1})), ax::sum(y));
}
AXLE_KERNEL auto middle(ax::in<uint8_t> x) { return ax::median(x); }

TEST(sort) {
  const index_t n = two_to_32 + 12345;
  ax::array<uint8_t> x(n), y(n);
  ax::launch<residues>(x);
  const std::pair sound(index_t{0}, ax::launch<total<uint8_t>>(x));
  ax::launch<sort_bytes>(x, y);
  expect(ax::launch<disorder>(y) == sound);
  expect_same(ax::launch<middle>(x), 125.0);
  ax::launch<merge_bytes>(x);
  expect(ax::launch<disorder>(x) == sound);
}
