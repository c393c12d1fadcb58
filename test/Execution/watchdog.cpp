// Under a time limit, long stages run as several launches, and give the same bits.
// RUN: %on-sm90 AXLE_SIM_SMS=2 execution-watchdog
// RUN: %on-sm90 AXLE_SIM_SMS=2 AXLE_MAX_LAUNCH_MS=8 execution-watchdog within
// RUN: %on-sm75 AXLE_SIM_WATCHDOG=1 execution-watchdog survives
// RUN: %on-sm75 AXLE_SIM_WATCHDOG=1 AXLE_MAX_LAUNCH_MS=0 not execution-watchdog survives \
// RUN:   | FileCheck %s --check-prefix=KILLED
// KILLED: CUDA_ERROR_LAUNCH_TIMEOUT {{.*}} kernel 'iterate' ({{.*}} AXLE_MAX_LAUNCH_MS
// RUN: %on-sm90 AXLE_MAX_LAUNCH_MS=soon not execution-watchdog survives | FileCheck %s
// CHECK: AXLE_MAX_LAUNCH_MS is 'soon'; it must be a number of milliseconds
// RUN: %if gpu %{ %on-gpu execution-watchdog %}

#include "Surroundings.h"

#include <bit>

AXLE_KERNEL void iterate(ax::in<float> x, int rounds, ax::out<float> y) {
  auto orbit = [=](float value) {
    for (int i = 0; i < rounds; ++i)
      value = 3.7f * value * (1 - value);
    return value;
  };
  y = ax::map(orbit, x);
}

AXLE_KERNEL float add_up(ax::in<float> x) { return ax::sum(x); }

AXLE_KERNEL ax::expr<float> accumulate(ax::in<float> x) { return ax::cumsum(x); }

AXLE_KERNEL ax::expr<float, 2> normalize(ax::in<float, 2> x) {
  return x / ax::sum(x, ax::axis<1>, ax::keepdims);
}

namespace {

std::string digest(const std::vector<float> &values) {
  std::uint64_t hash = 0;
  for (const float value : values)
    hash = hash * 1000003 + std::bit_cast<std::uint32_t>(value);
  return show(hash) + "\n";
}

bool has_limit() { return std::getenv("AXLE_MAX_LAUNCH_MS") != nullptr; }

std::uint64_t count_of(const char *call) { return SIMULATOR(axleSimCallCount)(call); }

} // namespace

TEST(every_skeleton) {
  const index_t n = is_full_run() ? 3 << 22 : 3 << 14;
  const ax::array<float> x = upload(uniform<float>(n, 0, 1));
  ax::array<float> y(n), replayed;
  const ax::stream s;
  const ax::graph scan = s.capture([&] { replayed = s.launch<accumulate>(x); });
  s.launch(scan);
  ax::launch<iterate>(x, is_full_run() ? 2000 : 2, y);
  const std::string sums = digest(ax::launch<accumulate>(x).to_vector());
  expect(digest(replayed.to_vector()) == sums);
  std::string all = sums + digest(y.to_vector()) + digest({ax::launch<add_up>(x)});
  for (const index_t rows : {index_t{3}, n / 256})
    all += digest(
        ax::launch<normalize>(ax::view<const float, 2>(x.data(), {rows, n / rows})).to_vector());
  std::printf("digests:\n%send\n", all.c_str());
}

TEST(slices_give_the_same_bits) {
  if (!is_full_run() && !is_simulated())
    skip("it needs a GPU at its full speed, or the simulated one");
  auto digests = [](const std::string &text) {
    const std::size_t first = text.find("digests:");
    return text.substr(first, text.find("end\n", first) - first);
  };
  const std::string whole = output_of("every_skeleton", "AXLE_PROFILE=1 AXLE_MAX_LAUNCH_MS=0");
  // The tighter limit is one that no slice can meet.
  for (const char *limit : {"1", "0.001"}) {
    const std::string sliced =
        output_of("every_skeleton", std::string("AXLE_PROFILE=1 AXLE_MAX_LAUNCH_MS=") + limit);
    expect(digests(sliced) == digests(whole));
    for (const char *kernel : {"'iterate'", "'add_up'", "'accumulate'", "'normalize'"})
      if (profile_row(sliced, kernel).grids <= profile_row(whole, kernel).grids)
        fail(kernel + (" was not sliced:\n" + sliced), place::current());
    if (is_simulated())
      break;
  }
}

// The rest go by the simulated device's clock.

TEST(launches_stay_within_the_limit) {
  if (!is_simulated() || !has_limit())
    skip("it needs the simulated device and a limit");
  constexpr std::uint64_t limit_ns = 8'000'000;
  const ax::stream s;
  ax::array<float> x(1 << 16);
  auto launches_of = [&](auto work) {
    const std::uint64_t before = count_of("cuLaunchKernel");
    work();
    s.synchronize();
    expect(SIMULATOR(axleSimTakeLongestLaunch)() <= limit_ns);
    return count_of("cuLaunchKernel") - before;
  };
  auto run = [&](int rounds, std::uint64_t block_ns) {
    SIMULATOR(axleSimSetBlockTime)(block_ns);
    return launches_of([&] { s.launch<iterate>(x, rounds, x); });
  };
  const index_t blocks = ax::describe<iterate>(x, 1, x).stages[0].blocks;
  expect(blocks >= 16);

  // Slices grow, and once a stage is known to be short it is one launch that nothing waits for.
  const std::uint64_t first = run(1, 1000);
  expect(first > 1 && first < 5);
  const std::uint64_t waits = count_of("cuEventSynchronize");
  expect(run(1, 1000) == 1 && count_of("cuEventSynchronize") == waits);

  // Another loop count makes it start small again. A graph takes over the size that was found.
  expect(run(2, limit_ns / 2) == static_cast<std::uint64_t>(blocks / 2));
  expect(launches_of([&] { s.launch(s.capture([&] { s.launch<iterate>(x, 2, x); })); }) ==
         static_cast<std::uint64_t>(blocks / 2));

  // With nothing to go by, a graph's launch is no more than the GPU holds at once.
  SIMULATOR(axleSimSetBlockTime)(1000);
  const ax::description::stage stage = ax::describe<iterate>(x, 3, x).stages[0];
  expect(launches_of([&] { s.launch(s.capture([&] { s.launch<iterate>(x, 3, x); })); }) >=
         static_cast<std::uint64_t>(blocks / (2 * stage.resident_blocks)));
}

TEST(a_long_stage_survives_the_watchdog) {
  if (!is_simulated())
    skip("it needs the simulated device");
  ax::array<float> x(std::vector<float>(1 << 16, 0.5f));
  SIMULATOR(axleSimSetBlockTime)(1'000'000'000);
  ax::launch<iterate>(x, 1, x);
  expect_each(x, x.size(), [](index_t) { return 3.7f * 0.25f; });
}
