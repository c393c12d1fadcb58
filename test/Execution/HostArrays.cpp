// What the host does with arrays: filling, copying, reshaping and printing, and large transfers.
// RUN: %on-every-device execution-host-arrays

#include "Surroundings.h"

#include <axle/io.h>

#include <algorithm>
#include <complex>
#include <iomanip>
#include <numeric>
#include <sstream>
#include <thread>

using ax::errc, ax::slice;
using ints = std::vector<int>;

namespace {

template <class... Is> auto counting(Is... extents) {
  ints values((1 * ... * extents));
  std::iota(values.begin(), values.end(), 0);
  return ax::array<int, sizeof...(Is)>(values, extents...);
}

template <class T> void check_fill(T value, T other) {
  for (const index_t n : {0, 1, 1023, 1024, 1025, 5000}) {
    ax::array<T> a(n + 2);
    a.fill(other);
    flip(a(slice{1, -1})).fill(value);
    expect_each(a, n + 2, [&](index_t i) { return i == 0 || i > n ? other : value; });
    a(slice{.step = 2}).fill(other);
    expect_each(a, n + 2, [&](index_t i) { return i % 2 == 0 || i > n ? other : value; });
  }
}

TEST(fill) {
  check_fill<std::uint8_t>(7, 200);
  check_fill<float>(-0.f, 1.5f);
  check_fill<std::array<short, 3>>({1, 2, 3}, {4, 5, 6});

  ax::array<int, 2> grid(40, 50);
  transpose(grid).fill(1);
  grid(slice{}, 3).fill(2);
  grid(39, 49).fill(3);
  expect_each(reshape(grid, -1).copy(), 2000, [](index_t i) {
    return i == 1999 ? 3 : i % 50 == 3 ? 2 : 1;
  });

  ints on_host(2000);
  ax::host_view<int>(on_host.data(), {1500}).fill(4);
  expect(std::ranges::count(on_host, 4) == 1500 && on_host[1500] == 0);
  expect_error(errc::overlap, [&] { ax::view<int>(grid.data(), {2000}, {0}).fill(1); });
}

TEST(copy_and_extents) {
  auto a = counting(2, 3);
  const ax::array<int, 2> turned = transpose(a).copy(), same = a.copy();
  a.fill(9);
  expect(turned.to_vector() == ints{0, 3, 1, 4, 2, 5} &&
         same.to_vector() == ints{0, 1, 2, 3, 4, 5});
  const auto [rows, columns] = turned.extents();
  expect(rows == 3 && columns == 2 && a.extents() == std::array<index_t, 2>{2, 3});
  expect(ax::array<float, 2>(turned.extents()).to_vector() == std::vector<float>(6));
  expect(ax::array<index_t>(a(0).extents(), ax::uninitialized).size() == 3);
  expect(ax::view<int, 2>(a.data(), turned.extents()).stride(0) == 2);
  expect(a(0, 0).extents().empty() && a(0, 0).copy().item() == 9);
}

TEST(reshape) {
  auto a = counting(4, 3);
  const ax::view<int, 3> cube = reshape(a, 2, -1, 2);
  cube(1, 0).fill(-1);
  expect(a(2).to_vector() == ints{-1, -1, 8} && cube.extent(1) == 3);
  static_assert(std::is_same_v<decltype(reshape(std::as_const(a), 12)), ax::view<const int>>);
  expect(reshape(a(slice{1, 2}), 3).to_vector() == ints{3, 4, 5});
  expect(reshape(a(slice{0, 0}), 7, 0).size() == 0);
  expect_refusal(errc::argument, "not contiguous", [&] { reshape(transpose(a), 12); });
  expect_refusal(errc::argument, "not contiguous", [&] { reshape(a(slice{}, 0), 2, 2); });
  expect_refusal(errc::shape, "12", [&] { reshape(a, 5, -1); });
  expect_error(errc::shape, [&] { reshape(a, -3, -4); });
}

template <class... Parts> std::string printed(const Parts &...parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

struct point {
  int x, y;
};
std::ostream &operator<<(std::ostream &out, point p) { return out << p.x << ':' << p.y; }

TEST(printing) {
  using std::string, std::vector;
  expect_same(printed(counting(2, 6)), string("[[ 0  1  2  3  4  5]\n [ 6  7  8  9 10 11]]"));
  expect_same(printed(counting(3)(2), counting(0, 3), flip(counting(3))), string("2[][2 1 0]"));
  expect_same(printed(counting(2000)), string("[   0    1    2 ... 1997 1998 1999]"));
  expect_same(printed(std::setprecision(3), ax::array<double>(vector{1 / 3., -20.})),
              string("[0.333   -20]"));
  expect_same(printed(std::setw(3), counting(2), 5), string("[  0   1]5"));
  expect_same(printed(ax::array<bool>(vector{true, false})), string("[ true false]"));
  expect_same(printed(ax::array<std::int8_t>(vector<std::int8_t>{65, -1})), string("[65 -1]"));
  expect_same(printed(ax::array<ax::half>(vector<ax::half>{0.5f})), string("[0.5]"));
  expect_same(printed(ax::array<std::complex<float>>(1)), string("[(0,0)]"));
  expect_same(printed(ax::array<point>(vector<point>{{1, 2}, {30, 4}})), string("[ 1:2 30:4]"));
}

TEST(printing_fetches_only_the_corners) {
  // Anything between the corners would take far too long.
  const ax::array<int> one(ints{5});
  const index_t huge = index_t{1} << 26;
  const std::string text = printed(ax::view<const int, 2>(one.data(), {huge, huge}, {0, 0}));
  expect(text.starts_with("[[5 5 5 ... 5 5 5]\n [5 5") && mentions(text, "]\n ...\n ["));
}

std::vector<std::uint32_t> noise(std::size_t count) {
  std::vector<std::uint32_t> values(count);
  std::iota(values.begin(), values.end(), std::uint32_t(random_bits()));
  return values;
}

TEST(large_transfers) {
  constexpr std::size_t piece = 1 << 19;
  for (const std::size_t n : {piece - 1, piece, piece + 1, 41 * piece + 3}) {
    const auto sent = noise(n);
    auto overwritten = sent;
    ax::array<std::uint32_t> a(n, ax::uninitialized);
    const ax::stream s;
    s.copy(overwritten, a);
    std::ranges::fill(overwritten, 0);
    s.copy(a, overwritten);
    expect(overwritten == sent);
  }
  // 32 pieces, and the pages of a few streams.
  if (is_simulated())
    expect(SIMULATOR(axleSimLivePinnedAllocations)() <= 32 + 6);
}

TEST(transfers_from_several_threads) {
  if (!on_gpu())
    skip("it is about streams of a GPU");
  std::vector<std::thread> threads(4);
  std::atomic<int> right = 0;
  const ax::stream own = ax::stream::borrow(CU_STREAM_PER_THREAD);
  for (int i = 0; i < 4; ++i)
    threads[i] = std::thread([&, i, sent = noise(3 << 20)] {
      const ax::stream fresh;
      const ax::stream &s = i % 2 ? own : fresh;
      ax::array<std::uint32_t> a(sent.size());
      std::vector<std::uint32_t> back(sent.size());
      s.copy(sent, a);
      s.copy(a, back);
      right += back == sent;
    });
  for (std::thread &each : threads)
    each.join();
  expect(right == 4);
}

TEST(a_failure_in_a_large_transfer) {
  if (!is_simulated())
    skip("only the simulated device can be made to fail");
  auto data = noise(5 << 20);
  const auto kept = data;
  ax::array<std::uint32_t> a(data.size());
  for (const char *call :
       {"cuMemcpyHtoDAsync", "cuMemcpyDtoHAsync", "cuEventRecord", "cuEventSynchronize"}) {
    SIMULATOR(axleSimFail)(call, CUDA_ERROR_UNKNOWN, 3, 1);
    expect_refusal(errc::driver, call, [&] { ax::copy(kept, a), ax::copy(a, data); });
    expect(ax::array<std::uint32_t>(kept).to_vector() == kept);
  }
}

} // namespace
