// Arrays, views, copies and streams, without any kernel.
// RUN: %on-cpu runtime-arrays
// RUN: %on-sm90 runtime-arrays
// RUN: %on-sm75 runtime-arrays
// RUN: %if gpu %{ %on-gpu runtime-arrays %}

#include "Check.h"
#include "Simulated.h"

#include <algorithm>
#include <array>
#include <cuda.h>
#include <numeric>
#include <thread>

using ax::errc;
using ax::slice;
using ints = std::vector<int>;

namespace {

index_t below(index_t n) { return static_cast<index_t>(random_bits() % n); }

ints counting(index_t n, int first = 0) {
  ints values(n);
  std::iota(values.begin(), values.end(), first);
  return values;
}

using triple = std::array<index_t, 3>;

/// Three axes in a random order, with random gaps and directions.
struct layout {
  static constexpr index_t room = 8000;

  layout(const triple &shape, bool may_repeat) : extents(shape), first(below(5)) {
    std::array order{0, 1, 2};
    for (index_t i = below(6); i > 0; --i)
      std::ranges::next_permutation(order);
    index_t stride = 1;
    for (int axis : order) {
      stride += below(3) == 0 ? below(3) : 0;
      strides[axis] = may_repeat && below(6) == 0 ? 0 : below(4) == 0 ? -stride : stride;
      first -= std::min<index_t>(strides[axis], 0) * (extents[axis] - 1);
      stride *= extents[axis];
    }
  }

  template <class View> View over(int *buffer) const {
    return {
        buffer + first, {extents[0], extents[1], extents[2]}, {strides[0], strides[1], strides[2]}};
  }

  index_t offset(index_t i) const {
    return first + i / extents[2] / extents[1] * strides[0] +
           i / extents[2] % extents[1] * strides[1] + i % extents[2] * strides[2];
  }

  triple extents, strides{};
  index_t first;
};

} // namespace

TEST(construction) {
  expect(ax::array<int>(3).to_vector() == ints{0, 0, 0});
  expect(ax::array<int>().to_vector().empty());
  expect_same(ax::array<double, 0>().item(), 0.0);
  expect_same(ax::array<int, 2>(2U, std::size_t{3}, ax::uninitialized).size(), index_t{6});
  expect(ax::array<bool>(std::vector{true, false}).to_vector() == std::vector{true, false});

  ax::array<int, 2> a(counting(6), 2, 3), b = std::move(a);
  expect_same(b.extent(-1), index_t{3});
  a = std::move(b);
  expect(a.to_vector() == counting(6));

  expect_error(errc::shape, [] { ax::array<int>(-1).size(); });
  expect_error(errc::shape, [] { ax::array<int, 2>(1L << 40, 1L << 40); });
  expect_error(errc::shape, [] { ax::array<int, 2>(counting(5), 2, 3); });
  expect_error(errc::shape, [&] { a.item(); });
  expect_error(errc::index, [&] { a.extent(2); });
}

TEST(views) {
  const ax::array<int, 2> a(counting(6), 2, 3);
  expect(a(1).to_vector() == ints{3, 4, 5});
  expect_same(a(-1, -3).item(), 3);
  expect(a(slice{}, slice{.step = -2}).to_vector() == ints{2, 0, 5, 3});
  expect(a(slice{.start = 7}).to_vector().empty());
  expect(a(slice{.step = INT64_MAX}).to_vector() == ints{0, 1, 2});
  expect(ax::transpose(a).to_vector() == ints{0, 3, 1, 4, 2, 5});
  expect(ax::flip(a, ax::axis<0>).to_vector() == ints{3, 4, 5, 0, 1, 2});
  expect_same(ax::permute<2, 0, 1>(a(ax::newaxis)).extent(0), index_t{3});
  expect(ax::view<const int>(a.data() + 1, {3}, {0}).to_vector() == ints{1, 1, 1});

  expect(mentions(expect_error(errc::index, [&] { a(2); }), "index 2"));
  expect_error(errc::index, [&] { a(slice{.step = 0}); });
  expect_error(errc::argument, [&] { ax::view<const int>(a.data(), {3}, {INT64_MAX}); });
}

TEST(copies_with_any_strides) {
  using on_device = ax::view<int, 3>;
  using on_host = ax::host_view<int, 3>;
  for (int round = 0; round < 1000; ++round) {
    const triple shape{1 + below(3), 1 + below(9), 1 + below(12)};
    const layout from(shape, true), to(shape, false);
    // The same index twice is one buffer, within which the two may overlap.
    const index_t source = below(4), target = below(4);
    ints contents[] = {counting(layout::room), counting(layout::room, 10000),
                       counting(layout::room, 20000), counting(layout::room, 30000)};
    ax::array<int> arrays[] = {ax::array<int>(contents[0]), ax::array<int>(contents[1])};

    ints want = contents[target];
    for (index_t i = 0; i < shape[0] * shape[1] * shape[2]; ++i)
      want[to.offset(i)] = contents[source][from.offset(i)];

    auto with_view = [&](const layout &how, index_t buffer, auto use) {
      if (buffer < 2)
        use(how.over<on_device>(arrays[buffer].data()));
      else
        use(how.over<on_host>(contents[buffer].data()));
    };
    with_view(from, source,
              [&](auto x) { with_view(to, target, [&](auto y) { ax::copy(x, y); }); });
    expect(want == (target < 2 ? arrays[target].to_vector() : contents[target]));
  }
}

TEST(sparse_view_to_host) {
  const ax::array<int, 2> a(counting(300000), 3, 100000);
  expect(a(slice{.step = -1}, slice{1, 3}).to_vector() ==
         ints{200001, 200002, 100001, 100002, 1, 2});
}

TEST(bad_copies) {
  ax::array<int> a(3);
  expect(mentions(expect_error(errc::shape, [&] { ax::copy(ints(4), a); }), "[4] to shape [3]"));
  expect_error(errc::overlap, [&] { ax::copy(ints(3), ax::view<int>(a.data(), {3}, {0})); });
  expect_error(errc::argument, [&] { ax::copy(ax::view<int>(nullptr, {3}), a); });
  if (ax::stream().native())
    expect_error(errc::argument, [&] { ax::copy(ints(4), ax::view<int>(a.data(), {4})); });
}

TEST(streams_keep_memory_in_order) {
  for (int round = 0; round < 50; ++round) {
    const ax::stream one, two;
    ax::array<int> halves(8);
    {
      const ax::array<int> source(counting(8, round));
      one.copy(source(slice{.stop = 4}), halves(slice{.stop = 4}));
      two.copy(source(slice{.start = 4}), ax::view<int>(halves.data() + 4, {4}));
    }
    const ax::array<int> other(8);
    expect(other.to_vector() == ints(8));
    expect(halves.to_vector() == counting(8, round));
  }
}

TEST(work_outlives_its_stream) {
  ax::array<int> a(3);
  const ax::stream owner;
  const auto pinned = [] { return is_simulated() ? SIMULATOR(axleSimLivePinnedAllocations)() : 0; };
  const auto before = pinned();
  for (int round = 0; round < 20; ++round) {
    (round % 3 == 0   ? ax::stream()
     : round % 3 == 1 ? ax::stream::borrow(owner.native())
                      : ax::stream::borrow(CU_STREAM_PER_THREAD))
        .copy(counting(3, round), a);
    expect(a.to_vector() == counting(3, round));
  }
  expect(pinned() < before + 10);
}

TEST(threads) {
  const ax::array<int> shared(counting(100));
  std::array<bool, 4> right{};
  std::vector<std::jthread> threads;
  threads.reserve(right.size());
  for (bool &all_right : right)
    threads.emplace_back([&] {
      all_right = true;
      for (int round = 0; round < 50; ++round) {
        ax::array<int> own(100);
        ax::stream().copy(shared, own);
        all_right &= own.to_vector() == counting(100);
      }
    });
  threads.clear();
  expect(std::ranges::count(right, false) == 0);
}

TEST(out_of_memory) {
  const std::string message =
      expect_error(errc::out_of_memory, [] { ax::array<char>(1L << 50).size(); });
  expect(mentions(message, "asked for " + show(1L << 50) + " bytes"));
  expect_same(ax::array<int, 0>().item(), 0);
  if (!is_simulated())
    return;

  expect(mentions(message, " free"));
  const auto trims = SIMULATOR(axleSimCallCount)("cuMemPoolTrimTo");
  SIMULATOR(axleSimFail)("cuMemAllocFromPoolAsync", CUDA_ERROR_OUT_OF_MEMORY, 0, 1);
  expect_same(ax::array<int, 0>().item(), 0);
  expect(SIMULATOR(axleSimCallCount)("cuMemPoolTrimTo") == trims + 1);
}

TEST(nothing_is_left_behind) {
  if (!is_simulated())
    skip("it needs the simulated device");
  SIMULATOR(axleSimFail)("cuMemsetD8Async", CUDA_ERROR_UNKNOWN, 0, 1);
  expect(mentions(expect_error(errc::driver, [] { ax::array<int>(1).size(); }), "cuMemsetD8Async"));
  expect(SIMULATOR(axleSimLiveAllocations)() == 0);

  CUcontext current = nullptr;
  expect(SIMULATOR(cuCtxGetCurrent)(&current) == CUDA_SUCCESS && !current);
}
