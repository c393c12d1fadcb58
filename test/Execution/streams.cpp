// Events, order between streams, threads and contexts, and several GPUs.
// RUN: %on-every-device execution-streams
// RUN: %on-sm90 AXLE_SIM_DEVICES=2 execution-streams
// RUN: %on-sm90 AXLE_SIM_DEVICES=3 AXLE_DEVICE=cuda:2 execution-streams gpus
// RUN: %on-sm90 AXLE_SIM_DRIVER_VERSION=12020 execution-streams early
// RUN: %on-sm90 AXLE_SIM_DRIVER_VERSION=11040 execution-streams early

#include "Surroundings.h"

#include <thread>

using ax::errc;
using ax::slice;

AXLE_KERNEL void scale(ax::in<long> x, long factor, ax::out<long> y) { y = x * factor; }

AXLE_KERNEL ax::expr<long> running(ax::in<long> x) { return ax::cumsum(x); }

AXLE_KERNEL long total(ax::in<long> x) { return ax::sum(x); }

AXLE_KERNEL void pick(ax::in<long> x, ax::in<long> at, ax::out<long> y) { y = x[at]; }

/// Copies an x that is not negative. On a real GPU it takes long enough for the host to get far
/// ahead.
AXLE_KERNEL void copy_slowly(ax::in<long> x, int rounds, ax::out<long> y) {
  auto dawdle = [=](long value) {
    auto state = static_cast<unsigned>(value);
    for (int i = 0; i < rounds; ++i)
      state = (state ^ state >> 7) * 2654435761U + 1;
    return value + (state == 12345 && value < 0);
  };
  y = ax::map(dawdle, x);
}

namespace {

constexpr index_t n = 9001;

int rounds() { return is_full_run() ? 200000 : 2; }

ax::array<long> filled(long value) { return ax::array<long>(std::vector<long>(n, value)); }

void expect_all(const ax::array<long> &got, long want, place at = place::current()) {
  expect_each(got, n, [=](index_t) { return want; }, at);
}

ax::array<long> global_array;
ax::graph global_graph;
ax::event global_event;

} // namespace

TEST(grids_start_early_and_keep_their_order) {
  auto early_starts = [] { return is_simulated() ? SIMULATOR(axleSimEarlyStarts)() : 0; };
  const ax::stream s;
  ax::array<long> x = filled(1), y(n);
  auto twice = [&] {
    s.launch<copy_slowly>(x, rounds() / 10, y);
    s.launch<scale>(ax::flip(y), 2, x);
  };
  const std::uint64_t before = early_starts();
  twice();
  twice();
  s.launch(s.capture(twice));
  expect_all(x, 8);
  if (!is_simulated())
    return;
  int driver = 0;
  DRIVER(cuDriverGetVersion, &driver);
  const bool can = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9 && driver >= 12030;
  expect_same(early_starts() - before, std::uint64_t{can ? 6U : 0U});
}

TEST(a_stream_waits_for_an_event) {
  const ax::stream first, second;
  ax::array<long> x = filled(3), y(n), z(n);
  second.launch<scale>(y, 1, z); // a kernel's first launch may wait for the whole GPU
  first.wait(second.record());
  first.launch<copy_slowly>(x, rounds(), y);
  second.wait(first.record());
  second.launch<scale>(y, 2, z);
  second.synchronize();
  expect_all(z, 6);
}

TEST(an_event_outlives_its_stream) {
  ax::array<long> x = filled(3), y(n);
  ax::event done;
  expect(done.ready() && !done.native());
  {
    const ax::stream s;
    s.wait(done);
    s.launch<copy_slowly>(x, rounds(), y);
    done = s.record();
  }
  expect(!is_simulated() || !done.ready());
  done.synchronize();
  expect(done.ready() && (done.native() != nullptr) == on_gpu());
  expect_same(ax::stream().launch<total>(y), 3 * n);
}

TEST(elapsed) {
  const ax::stream s;
  ax::array<long> x = filled(1), y(n);
  const ax::event start = s.record();
  s.launch<copy_slowly>(x, rounds(), y);
  const ax::event stop = s.record();
  const std::chrono::duration<double> time = ax::elapsed(start, stop);
  expect(time.count() > 0 && stop.ready());
  expect(elapsed(stop, stop).count() == 0);
  expect_refusal(errc::argument, "two events", [&] { elapsed(start, ax::event()); });
}

TEST(waiting_for_an_event_reports_a_fault_once) {
  const ax::stream s;
  ax::array<long> x(n), at = filled(n), y(n);
  expect_refusal(errc::index, "kernel 'pick' (", [&] {
    s.launch<pick>(x, at, y);
    s.record().synchronize();
  });
  s.synchronize();
}

TEST(an_array_destroyed_with_work_pending_while_another_stream_allocates) {
  const ax::stream slow, quick;
  for (long round = 1; round <= 3; ++round) {
    ax::array<long> kept(n);
    slow.launch<copy_slowly>(filled(round), rounds(), kept);
    const ax::array<long> source = filled(-1);
    const ax::array<long> sums = quick.launch<running>(source);
    expect_each(sums, n, [](index_t i) { return -(i + 1); });
    expect_all(kept, round);
  }
}

TEST(an_array_destroyed_while_two_streams_read_it) {
  const ax::stream slow, quick;
  ax::array<long> first(n), second(n);
  for (long round = 1; round <= 3; ++round) {
    {
      const ax::array<long> shared = quick.launch<running>(filled(round));
      slow.wait(quick.record());
      slow.launch<copy_slowly>(shared, rounds(), first);
      quick.launch<scale>(shared, 2, second);
    }
    expect_same(quick.launch<total>(quick.launch<running>(ax::array<long>(n))), 0L);
    expect_each(first, n, [=](index_t i) { return round * (i + 1); });
    expect_each(second, n, [=](index_t i) { return 2 * round * (i + 1); });
  }
}

TEST(a_second_thread_gets_the_same_result_and_keeps_its_context) {
  const ax::array<long> x = filled(2);
  auto current = [] {
    CUcontext context = nullptr;
    if (on_gpu())
      DRIVER(cuCtxGetCurrent, &context);
    return context;
  };
  auto work = [&] {
    CUcontext before = current();
    const ax::stream s;
    ax::array<long> y(n);
    s.launch(s.capture([&] { s.launch<scale>(x, 2, y); }));
    s.record().synchronize();
    expect_error(errc::shape, [&] { s.launch<scale>(x, 2, y(slice{1})); });
    const long sum = ax::launch<total>(y);
    y = {};
    return current() == before ? sum : -1;
  };
  expect_same(work(), 4 * n);
  long results[2] = {};
  std::thread([&] {
    results[0] = current() ? -1 : work();
    if (!on_gpu())
      return;
    const context_scope last_gpu(ax::device_count() - 1);
    results[1] = work();
  }).join();
  expect_same(results[0], 4 * n);
  expect_same(results[1], on_gpu() ? 4 * n : 0);
}

TEST(globals_outlive_main) {
  const ax::stream s;
  global_array = filled(1);
  global_graph = s.capture([&] { s.launch<scale>(global_array, 2, global_array); });
  s.launch(global_graph);
  expect_same(s.launch<total>(global_array), 2 * n);
  s.launch(global_graph);
  global_event = s.record();
}

TEST(exit_is_clean) {
  if (driver_calls_may_fail())
    expect(output_of("globals_outlive_main") == "1 of 1 tests passed, 0 skipped\n");
}

TEST(gpus_are_counted) {
  const int home = ax::current_device();
  expect(on_gpu() ? 0 <= home && home < ax::device_count() : home == -1);
  const ax::device_scope same_one(home);
  expect(ax::stream().device() == home && ax::array<long>(1).device() == home);
  expect_refusal(errc::no_device,
                 "no GPU cuda:", [] { ax::device_scope beyond(ax::device_count()); });
  expect_same(ax::current_device(), home);
}

TEST(two_gpus_work_side_by_side) {
  if (ax::device_count() < 2)
    skip("it needs two GPUs");
  const int home = ax::current_device(), away = (home + 1) % ax::device_count();
  ax::array<long> here = filled(1), there;
  ax::stream near, far;
  {
    const ax::device_scope scope(away);
    std::thread([&] { near = ax::stream(); }).join(); // a scope is its own thread's
    far = ax::stream();
    there = filled(2);
    expect_same(ax::launch<total>(there), 2 * n);
  }
  expect(there.device() == away && far.device() == away && near.device() == home);
  expect(ax::stream::borrow(far.native()).device() == away && ax::current_device() == home);

  const ax::array<long> sums = far.launch<running>(there);
  expect(sums.device() == away && ax::flip(sums).to_vector()[0] == 2 * n);
  near.wait(far.record());
  near.copy(ax::flip(sums), here);
  expect_each(here, n, [](index_t i) { return 2 * (n - i); });

  // The free functions stay in order, whichever GPU they run on.
  ax::launch<scale>(filled(5), 1, here);
  ax::copy(here, there);
  ax::launch<scale>(here, 0, here);
  expect_all(here, 0);
  expect_all(there, 5);

  const std::string where =
      "is on cuda:" + show(away) + ", but the stream is on cuda:" + show(home);
  expect_refusal(errc::argument, where, [&] { ax::launch<total>(there); });
  expect_refusal(errc::argument, where, [&] { near.copy(here, there); });
  expect_refusal(errc::argument, "one GPU", [&] { elapsed(near.record(), far.record()); });
  const ax::graph doubling = far.capture([&] { far.launch<scale>(there, 2, there); });
  expect_refusal(errc::argument, "captured on cuda:", [&] { near.launch(doubling); });
  far.launch(doubling);
  expect_all(there, 10);
}
