// Compiled kernels with host data, streams and threads.
// RUN: %on-cpu runtime-launches
// RUN: %on-sm90 runtime-launches
// RUN: %on-sm75 runtime-launches
// RUN: %if gpu %{ %on-gpu runtime-launches %}

#include "Check.h"
#include "Simulated.h"

#include <algorithm>
#include <array>
#include <span>
#include <thread>
#include <valarray>

using ax::errc;
using ax::slice;
using ints = std::vector<int>;

AXLE_KERNEL void add(ax::in<int> x, ax::in<int> y, ax::out<int> z) { z = x + y; }

AXLE_KERNEL ax::expr<int> sum_of_two(ax::in<int> x, ax::in<int> y) { return x + y; }

AXLE_KERNEL void fill_both(ax::out<int> x, ax::out<int> y) {
  x = 1;
  y = 2;
}

AXLE_KERNEL ax::expr<long> running(ax::in<int> x, int offset) { return ax::cumsum(x + offset); }

AXLE_KERNEL std::tuple<int, ax::expr<int>, long> several(ax::in<int> x) {
  return {ax::max(x), x * 2, ax::sum(x)};
}

AXLE_KERNEL void center(ax::inout<int> x) { x -= ax::min(x); }

TEST(host_data) {
  const int x[] = {1, 2, 3};
  ints y{10, 20, 30}, z(7, -1);
  ax::launch<add>(x, std::span(y), ax::host_view<int>(z.data() + 5, {3}, {-2}));
  expect(z == ints{-1, 33, -1, 22, -1, 11, -1});
  ax::launch<add>(ax::host_view<const int>(x, {3}, {0}), y, y);
  expect(y == ints{11, 21, 31});
}

TEST(ranges_without_a_data_member) {
  const auto x = {1, 2, 3};
  std::valarray<int> y(10, 3);
  ax::launch<add>(x, y, y);
  expect(ax::array<int>(y).to_vector() == ints{11, 12, 13});
}

TEST(empty_arrays_launch_nothing) {
  auto launches = [] { return is_simulated() ? SIMULATOR(axleSimCallCount)("cuLaunchKernel") : 0; };
  const ax::array<int> x, y(0);
  const std::uint64_t before = launches();
  expect_same(ax::launch<sum_of_two>(x, y).size(), index_t{0});
  expect(ax::launch<sum_of_two>(ints{}, ints{}).to_vector().empty());
  expect_same(launches(), before);
}

TEST(several_results) {
  const auto [largest, doubled, total] = ax::launch<several>(ints{1, 5, 2});
  expect(largest == 5 && doubled.to_vector() == ints{2, 10, 4} && total == 8);
}

TEST(overlapping_arguments) {
  ax::array<int> a(ints{1, 2, 3, 4});
  ax::launch<add>(ax::flip(a), a, a);
  expect(a.to_vector() == ints{5, 5, 5, 5});
  ax::launch<fill_both>(a(slice{.step = 2}), a(slice{.start = 1, .step = 2}));
  const std::string message = expect_error(
      errc::overlap, [&] { ax::launch<fill_both>(a(slice{.stop = 2}), a(slice{.start = 1})); });
  expect(mentions(message, "'x'") && mentions(message, "'y'"));
  expect(a.to_vector() == ints{1, 2, 1, 2});
}

TEST(overlapping_argument_with_gaps) {
  ax::array<int> a(ints{1, 2, 3, 4, 5, 6});
  ax::launch<add>(a(slice{.step = -2}), a(slice{.step = 2}), a(slice{.stop = 3}));
  expect(a.to_vector() == ints{7, 7, 7, 4, 5, 6});
}

TEST(shapes_are_checked_first) {
  ax::array<int> z(ints{7, 7});
  const std::string message = expect_error(errc::shape, [&] { ax::launch<add>(z, ints(3), z); });
  expect(mentions(message, "[2] and [3]") && mentions(message, "launches.cpp:"));
  // A new axis stretches only where the kernel's own source shows it.
  expect_error(errc::shape, [&] { ax::launch<add>(z, z(0, ax::newaxis), z); });
  expect(z.to_vector() == ints{7, 7});
}

TEST(warm_launch_only_launches) {
  if (!is_simulated())
    skip("it needs the simulated device");
  auto other_calls = [] {
    std::uint64_t count = 0;
    for (const char *call :
         {"cuMemAllocFromPoolAsync", "cuMemsetD8Async", "cuMemcpyDtoDAsync", "cuEventRecord",
          "cuStreamSynchronize", "cuModuleLoadDataEx", "cuEventCreate", "cuStreamIsCapturing"})
      count += SIMULATOR(axleSimCallCount)(call);
    return count;
  };
  const ax::stream s;
  ax::array<int> x(10000);
  auto both = [&] {
    s.launch<add>(x, x, x);
    s.launch<center>(x);
  };
  both();
  const std::uint64_t before = other_calls();
  both();
  expect_same(other_calls(), before);
}

TEST(array_destroyed_with_work_pending) {
  const ax::stream one, two;
  const auto first = one.launch<running>(ax::array<int>(5000), 1);
  const auto second = two.launch<running>(ax::array<int>(ints(5000, 2)), 1);
  expect_each(second, 5000, [](index_t i) { return 3 * (i + 1); });
  expect_each(first, 5000, [](index_t i) { return i + 1; });
}

TEST(threads) {
  const ax::array<int> x(ints(3000, 1));
  const ax::stream shared;
  std::array<bool, 4> right{};
  std::vector<std::jthread> threads;
  threads.reserve(right.size());
  for (int id = 0; id < 4; ++id)
    threads.emplace_back([&, id] {
      const ax::stream own;
      right[id] = true;
      for (int round = 0; round < 6; ++round) {
        const ax::stream &s = round % 2 == 0 ? own : shared;
        right[id] &= s.launch<running>(x, id)(-1).item() == 3000 * (id + 1);
        right[id] &= std::get<2>(s.launch<several>(x(slice{.start = id}))) == 3000 - id;
      }
    });
  threads.clear();
  expect(std::ranges::count(right, false) == 0);
}
