// Capture and replay.
// RUN: %on-every-device execution-graphs

#include "Surroundings.h"

#include <thread>

using ax::errc;
using ax::slice;
using longs = std::vector<long>;

AXLE_KERNEL void add(ax::in<long> x, long factor, ax::inout<long> y) { y += x * factor; }

AXLE_KERNEL ax::expr<long> running(ax::in<long> x) { return ax::cumsum(x); }

AXLE_KERNEL void sum_into(ax::in<long> x, ax::out<long, 0> y) { y = ax::sum(x); }

AXLE_KERNEL long total(ax::in<long> x) { return ax::sum(x); }

/// Needs the arena, scratch, and small and large temporaries.
AXLE_KERNEL void mix(ax::in<long> x, ax::inout<long> y) {
  y = ax::flip(ax::cumsum(x - ax::min(x)));
  y += ax::flip(y);
}

AXLE_KERNEL auto positives(ax::in<long> x) { return x[x > 0]; }

AXLE_KERNEL void pick(ax::in<long> x, ax::in<long> at, ax::out<long> y) { y = x[at]; }

namespace {

constexpr index_t n = 9001;

ax::array<long> filled(long value, index_t size = n) { return ax::array<long>(longs(size, value)); }

void expect_all(const ax::array<long> &got, long want, place at = place::current()) {
  expect_each(got, got.size(), [=](index_t) { return want; }, at);
}

} // namespace

TEST(nothing_runs_until_the_graph_is_launched) {
  const ax::stream s;
  ax::array<long> x = filled(1), y(n);
  long factor = 2;
  const ax::graph twice = s.capture([&] { s.launch<add>(x, factor, y); });
  factor = 100;
  s.synchronize();
  expect_all(y, 0);
  for (int round = 0; round < 3; ++round)
    s.launch(twice);
  s.launch(ax::graph());
  s.launch(s.capture([] {}));
  expect_all(y, 2 * 3);
}

TEST(reductions_and_scans_see_new_data_at_each_replay) {
  for (const index_t size : {index_t{1}, is_full_run() ? 5000011 : 2 * n}) {
    const ax::stream s;
    ax::array<long> x(size), mixed(size), wanted(size), sums;
    ax::array<long, 0> sum;
    const ax::graph work = s.capture([&] {
      s.launch<sum_into>(x, sum);
      sums = s.launch<running>(x);
      s.launch<mix>(x, mixed);
    });
    for (int round = 0; round < 3; ++round) {
      const host<long> values = integers<long>(size, -9, 9);
      s.copy(values, x);
      s.launch(work);
      s.launch<mix>(x, wanted); // uses the stream's own arena in between
      long so_far = 0;
      expect_each(sums, size, [&](index_t i) { return so_far += values[i]; });
      expect_same(sum.item(), so_far);
      expect_elements(mixed, download(wanted));
    }
  }
}

TEST(a_graph_outlives_its_stream_and_its_arrays) {
  ax::array<long> y(n);
  ax::graph work;
  {
    const ax::stream s;
    const ax::array<long> ones = filled(1);
    work = s.capture([&] {
      ax::array<long> spare(n);
      s.copy(ax::flip(s.launch<running>(ones)), spare);
      s.launch<add>(spare, 1, y);
    });
  }
  const ax::array<long> others[] = {filled(7), filled(7), filled(7)};
  const ax::stream one, two;
  one.launch(work);
  two.launch(work); // runs of one graph do not overlap
  work = {};
  const ax::array<long> newer[] = {filled(8), filled(8), filled(8)};
  expect_each(y, n, [](index_t i) { return 2 * (n - i); });
  for (int i = 0; i < 3; ++i) {
    expect_all(others[i], 7);
    expect_all(newer[i], 8);
  }
}

TEST(host_data_is_read_when_it_is_recorded) {
  const ax::stream s;
  ax::array<long> y(4), z(4);
  const ax::graph work = s.capture([&] {
    longs data{1, 2, 3, 4};
    s.launch<add>(data, 1, y);
    s.copy(ax::flip(ax::host_view<long>(data.data(), {4})), z);
    s.launch<add>(ax::flip(z), 10, z); // overlaps, so it takes a copy at each replay
    data.assign(4, -1);
  });
  s.launch(work);
  s.launch(work);
  expect_elements(y, {2, 4, 6, 8});
  expect_elements(z, {14, 23, 32, 41});
}

TEST(pinned_memory_is_copied_at_each_replay) {
  if (!on_gpu())
    skip("it needs a GPU");
  const context_scope context;
  void *pinned = nullptr;
  DRIVER(cuMemHostAlloc, &pinned, sizeof(long), 0);
  const ax::host_view<long> input(static_cast<long *>(pinned), {1});
  const ax::stream s;
  ax::array<long> y(1);
  const ax::graph work = s.capture([&] { s.copy(input, y); });
  for (long value : {5, 6}) {
    *input.data() = value;
    s.launch(work);
    expect_same(y.item(), value);
  }
  DRIVER(cuMemFreeHost, pinned);
}

TEST(other_streams_join_through_events) {
  const ax::stream s, unjoined;
  ax::array<long> x = filled(1), left(n), right(n), aside(n);
  const ax::graph work = s.capture([&] {
    const ax::stream fork;
    const ax::event start = s.record();
    fork.wait(start);
    unjoined.wait(start);
    s.launch<add>(s.launch<running>(x), 1, left);
    fork.launch<add>(fork.launch<running>(x), 2, right);
    unjoined.launch<add>(x, 5, aside);
    s.wait(fork.record());
    s.launch<add>(right, 1, left);
  });
  expect_same(unjoined.launch<total>(aside), 0L);
  s.launch(work);
  s.launch(work);
  expect_each(left, n, [](index_t i) { return (1 + 2 + 1 + 4) * (i + 1); });
  expect_all(aside, 10);
}

TEST(what_would_wait_is_refused_and_the_capture_goes_on) {
  const ax::stream s;
  ax::array<long> x = filled(1), y(n);
  longs on_host(n);
  const ax::event outside = s.record();
  const ax::graph other = s.capture([] {});
  ax::event inside;
  const ax::graph work = s.capture([&] {
    s.launch<add>(x, 1, y);
    auto refused = [](const char *why, auto call, place at = place::current()) {
      expect_refusal(errc::argument, why, call, at);
    };
    refused("kernel 'total' (", [&] { s.launch<total>(x); });
    refused("waits to hand back a value", [&] { s.launch<total>(x); });
    refused("the length of a selection", [&] { s.launch<positives>(x); });
    refused("argument 'y', which is on the host", [&] { s.launch<add>(x, 1, on_host); });
    refused("copying to the host", [&] { s.copy(x, on_host); });
    refused("waiting for the stream", [&] { s.synchronize(); });
    refused("the captured work writes", [&] { y(0).item(); });
    refused("launching a graph", [&] { s.launch(other); });
    refused("already being captured", [&] { return s.capture([] {}); });
    refused("from outside its capture", [&] { s.wait(outside); });
    inside = s.record();
    refused("never happens", [&] { inside.synchronize(); });
    refused("default stream", [&] { ax::stream::borrow(nullptr).wait(inside); });
    expect_error(errc::shape, [&] { s.launch<add>(x(slice{1}), 1, y); });
    expect_same(x(0).item(), 1L);
    s.launch<add>(x, 10, y);
  });
  expect_refusal(errc::argument, "never happens", [&] { s.wait(inside); });
  expect_refusal(errc::argument, "default stream",
                 [] { return ax::stream::borrow(nullptr).capture([] {}); });
  s.launch(work);
  expect_same(s.launch<total>(y), 11 * n);
}

TEST(a_failed_capture_leaves_the_stream_usable) {
  const ax::stream s, fork;
  ax::array<long> x = filled(1), y(n);
  expect_error(errc::argument, [&] {
    return s.capture([&] {
      fork.wait(s.record());
      fork.launch<mix>(x, y);
      s.launch<add>(x, 1, y);
      s.launch<total>(x);
    });
  });
  expect_same(s.launch<total>(y), 0L);
  expect_same(fork.launch<total>(x), n);
  s.launch(s.capture([&] { s.launch<add>(x, 3, y); }));
  expect_all(y, 3);
}

TEST(other_work_goes_on_during_a_capture) {
  const ax::stream s;
  ax::array<long> x = filled(1), y(n), doomed = s.launch<running>(x), sums = s.launch<running>(x);
  const ax::graph work = s.capture([&] {
    s.launch<add>(x, 1, y);
    doomed = {};
    long last = 0;
    std::thread([&] {
      last = ax::stream().launch<total>(sums(slice{-1})) + sums(0).item();
    }).join();
    expect_same(last, n + 1);
    if (on_gpu() && driver_calls_may_fail())
      expect_error(errc::out_of_memory, [] { return ax::array<char>(1L << 50); });
    s.launch<add>(x, 1, y);
  });
  s.launch(work);
  expect_all(y, 2);
}

TEST(a_fault_is_reported_by_the_stream_that_replays) {
  const ax::stream recorder, player;
  ax::array<long> x = filled(4), at(n), y(n);
  const ax::graph work = recorder.capture([&] { recorder.launch<pick>(x, at, y); });
  for (const long index : {-3L, 0L, n}) {
    player.copy(longs(n, index), at);
    auto run = [&] {
      player.launch(work);
      player.synchronize();
    };
    if (index != 0)
      expect_refusal(errc::index, "index " + show(index) + " is out of range", run);
    else
      run();
    recorder.synchronize();
    player.synchronize();
  }
}

TEST(cuda_calls_are_captured_too) {
  if (!on_gpu())
    skip("it needs a GPU");
  const context_scope context;
  const ax::stream s;
  ax::array<long> x = filled(1), y = filled(9);
  const ax::graph work = s.capture([&] {
    DRIVER(cuMemsetD8Async, reinterpret_cast<CUdeviceptr>(y.data()), 0, n * sizeof(long),
           s.native());
    s.launch<add>(x, 2, y);
  });
  expect_all(y, 9);
  s.launch(work);
  s.launch(work);
  expect_all(y, 2);
}
