// `describe`, AXLE_PROFILE and NVTX. This program has cubins and source lines.
// RUN: %on-every-device execution-profiling
// RUN: %on-sm90 AXLE_SIM_REGISTERS=64 execution-profiling limit | FileCheck %s
// CHECK: kernel 'saxpy' ({{.*}}profiling.cpp:[[#]]) on Axle simulated sm_90 (cuda:0, sm_90)
// CHECK-NEXT: saxpy{{.*}} ({{.*}}profiling.cpp:[[#]]), from PTX for sm_90
// CHECK-NEXT: grid: [[#]] blocks of [[#]] threads
// CHECK-NEXT: uses: 64 registers, 0 bytes of shared memory
// CHECK-NEXT: occupancy: 50%, {{.*}} on each multiprocessor, limited by registers
// CHECK: kernel 'running'
// RUN: %on-sm90 execution-profiling limit | FileCheck %s --check-prefix=FULL
// FULL: occupancy: 100%, {{.*}} on each multiprocessor, limited by threads
// FULL: kernel 'running'
// FULL: limited by shared memory

#include "Surroundings.h"

#include <sstream>

using ax::errc;
using ax::slice;

AXLE_KERNEL void saxpy(float a, ax::in<float> x, ax::inout<float> y) { y += a * x; }

AXLE_KERNEL ax::expr<float> running(ax::in<float> x) { return ax::cumsum(x); }

AXLE_KERNEL void center(ax::inout<float> x) { x -= ax::mean(x); }

namespace {

index_t elements() { return is_full_run() ? 1 << 24 : 20000; }

} // namespace

TEST(describe_runs_nothing) {
  ax::array<float> x(std::vector<float>{1, 2, 6});
  std::vector<float> y{1, 1, 1};
  auto activity = [] {
    std::uint64_t count = 0;
    for (const char *call : {"cuLaunchKernel", "cuMemAllocFromPoolAsync", "cuMemsetD8Async",
                             "cuMemcpyHtoDAsync", "cuMemcpyDtoDAsync", "cuStreamSynchronize"})
      count += is_simulated() ? SIMULATOR(axleSimCallCount)(call) : 0;
    return count;
  };
  const std::uint64_t before = activity();
  const ax::description with_host = ax::describe<saxpy>(2, x, y);
  const ax::description overlapping = ax::describe<saxpy>(2, ax::flip(x), x);
  expect_same(ax::describe<center>(x).stages.size(), std::size_t{on_gpu() ? 2U : 0U});
  expect_same(activity(), before);
  expect(y == std::vector<float>{1, 1, 1} && x.to_vector() == std::vector<float>{1, 2, 6});

  expect(with_host.copied == std::vector<std::string>(on_gpu(), "argument 'y'"));
  expect_mention(overlapping.to_string(), "gets a copy of argument 'x'");
  expect_mention(with_host.to_string(), on_gpu() ? "does not fill the GPU" : "on the CPU");
  expect_mention(ax::describe<saxpy>(2, x(slice{0, 0}), x(slice{0, 0})).to_string(),
                 on_gpu() ? "nothing to run" : "no GPU kernel");
  expect_refusal(errc::shape, "kernel 'saxpy' (",
                 [&] { return ax::describe<saxpy>(2, x(slice{1}), y); });
}

TEST(describe_follows_the_arguments) {
  if (!on_gpu())
    skip("it needs a GPU");
  ax::array<float> x(elements()), y(elements());
  const auto whole = ax::describe<saxpy>(2, x, y).stages.at(0);
  const auto shifted = ax::describe<saxpy>(2, x(slice{1}), y(slice{.stop = -1})).stages.at(0);
  expect(whole.entry != shifted.entry && mentions(whole.entry, "saxpy"));
  expect(whole.blocks > ax::describe<saxpy>(2, x(slice{0, 9}), y(slice{0, 9})).stages.at(0).blocks);

  const int major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  expect_same(whole.arch, major >= 9 ? 90 : major == 8 ? 80 : 75);
  expect_same(whole.precompiled, !is_simulated() && major <= 9);
  expect(!is_simulated() || SIMULATOR(axleSimLoadsWithLineInfo)() > 0);
}

TEST(describe_names_the_limit) {
  ax::array<float> x(elements()), y(elements());
  for (const ax::description &what : {ax::describe<saxpy>(2, x, y), ax::describe<running>(x)}) {
    std::ostringstream text;
    text << what;
    expect(text.str() == what.to_string());
    std::puts(text.str().c_str());

    // One more block would need more of that resource than there is.
    for (const ax::description::stage &stage : what.stages) {
      const int room = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
      expect_near(stage.occupancy, 1.0 * stage.resident_blocks * stage.threads / room, 1e-9);
      const int more = stage.resident_blocks + 1;
      const int reserved = attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
      const bool overflows[] = {
          more * stage.threads > room,
          more > attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
          // Each of four schedulers has a quarter of them, in units of eight for each thread.
          (more * stage.threads + 127) / 128 * 128 * ((stage.registers + 7) / 8 * 8) >
              attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
          more * (stage.shared_bytes + reserved + 127) >
              attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)};
      expect(stage.resident_blocks > 0 && overflows[static_cast<int>(stage.limit)]);
    }
  }
}

TEST(workload) {
  const ax::stream s;
  ax::array<float> x(std::vector<float>(elements(), 1)), y(elements());
  for (int round = 0; round < 3; ++round)
    s.launch<saxpy>(2, x, y);
  expect_error(errc::shape, [&] { s.launch<saxpy>(2, x(slice{1}), y); });
  expect_same(y(-1).item(), 6.0f);
  const ax::graph both = s.capture([&] { s.launch<saxpy>(1, s.launch<running>(x), y); });
  s.launch(both);
  s.launch<center>(y); // still pending at exit
}

TEST(profile_at_exit) {
  if (!driver_calls_may_fail())
    skip("it makes driver calls that fail");
  const std::string report = output_of("workload", "AXLE_PROFILE=1");
  std::fputs(report.c_str(), stdout);
  const profile_row map(report, "kernel 'saxpy' ("), two_stages(report, "kernel 'center' (");
  // On the CPU a replay is its launches.
  expect(map.calls == (on_gpu() ? 3 : 4) && map.grids == (on_gpu() ? 3 : 0));
  expect(two_stages.calls == 1 && two_stages.grids == (on_gpu() ? 2 : 0));
  expect(!on_gpu() || profile_row(report, "a graph of running, saxpy").calls == 1);
  // Both figures are rounded to one decimal.
  const double kilobytes = 3e-3 * sizeof(float) * static_cast<double>(elements());
  expect((map.gigabytes_per_second - 0.06) * (map.mean_us - 0.06) <= kilobytes &&
         (map.gigabytes_per_second + 0.06) * (map.mean_us + 0.06) >= kilobytes);
  expect(!mentions(output_of("workload", "AXLE_PROFILE=0"), "axle:"));
}

#ifdef HAS_NVTX_TOOL
TEST(launches_are_nvtx_ranges) {
  if (!driver_calls_may_fail())
    skip("it makes driver calls that fail");
  const std::string tool = "NVTX_INJECTION64_PATH='" + data_path("nvtx-tool.so") + "'";
  const std::string launches = "<saxpy><saxpy><saxpy><saxpy><running><saxpy>";
  expect_mention(output_of("workload", tool),
                 launches + (on_gpu() ? "<graph of running, saxpy>" : "") + "<center>");
  expect_mention(output_of("workload", "NVTX_INJECTION64_PATH=/no/such/tool.so"), "1 of 1");
}
#endif
