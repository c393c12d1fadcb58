// Each call that events, graphs and modules make can fail. The error names it, nothing leaks, and
// the program goes on.
// RUN: rm -rf %t && mkdir -p %t/good/lib %t/bad/lib64
// RUN: echo '!<arch>' > %t/good/lib/libcudadevrt.a
// RUN: echo text > %t/bad/lib64/libcudadevrt.a
// RUN: %on-sm90 TOOLKITS=%t runtime-failures
// RUN: %on-sm75 AXLE_SIM_DRIVER_VERSION=12030 runtime-failures old_driver

#include "Files.h"

#include <array>

using ax::errc;
using ints = std::vector<int>;

namespace {

/// A stream's last event stays with its pinned page, and a GPU keeps one stream for frees.
auto live_objects() {
  return std::array{SIMULATOR(axleSimLiveAllocations)(),
                    SIMULATOR(axleSimLiveStreams)(),
                    SIMULATOR(axleSimLiveGraphs)(),
                    SIMULATOR(axleSimLiveModules)(),
                    SIMULATOR(axleSimLiveLinks)(),
                    SIMULATOR(axleSimLiveEvents)() - SIMULATOR(axleSimLivePinnedAllocations)()};
}

/// Fails each call that `work` makes of the named functions, one at a time.
template <class F> void fail_each(std::initializer_list<const char *> calls, F work) {
  work();
  const auto before = live_objects();
  for (const char *call : calls) {
    for (int skip = 0;; ++skip) {
      SIMULATOR(axleSimFail)(call, CUDA_ERROR_UNKNOWN, skip, 1);
      std::string message;
      try {
        work();
      } catch (const ax::error &error) {
        message = error.what();
      }
      SIMULATOR(axleSimFail)(call, 0, 0, 0);
      if (live_objects() != before)
        fail("a leak after failure " + show(skip) + " of " + call, place::current());
      if (message.empty() && skip > 0)
        break;
      expect_mention(message, call);
    }
  }
}

/// The simulated linker goes by this name alone.
std::string nested_ptx() { return "// __cudaCDP2LaunchDeviceV2\n" + contents_of("foreign.ptx"); }

void use_toolkit(const char *name) {
  setenv("CUDA_HOME", (std::getenv("TOOLKITS") + std::string(name)).c_str(), 1);
}

void run_axpy(const ax::module &m) {
  ax::array<int> y(ints{1, 2});
  m.launch("axpy", ax::grid::over(2), 2L, 1, y, y);
  expect_elements(y, {2, 4});
}

} // namespace

TEST(events) {
  const ax::stream s, other;
  fail_each({"cuEventCreate", "cuEventRecord", "cuStreamWaitEvent", "cuEventSynchronize",
             "cuEventElapsedTime"},
            [&] {
              const ax::event start = s.record();
              other.wait(start);
              expect(elapsed(start, other.record()).count() == 0);
            });
}

TEST(graphs) {
  const ax::module m = ax::module::load(data_path("plugin.axm"));
  const ax::stream s;
  fail_each({"cuStreamBeginCapture", "cuStreamCreate", "cuMemAllocFromPoolAsync", "cuLaunchKernel",
             "cuMemcpyHtoDAsync", "cuMemcpyDtoDAsync", "cuStreamSynchronize",
             "cuGraphInstantiateWithFlags", "cuGraphLaunch"},
            [&] {
              ax::array<float> y(2);
              s.launch(s.capture([&] { m.launch(s, "saxpy", 2, std::vector{1.f, 2.f}, y); }));
              expect_elements(y, {2, 4});
            });
}

TEST(a_capture_that_other_code_ruins) {
  const context_scope context;
  const ax::stream s;
  ax::array<int> x(ints{1}), y(1);
  s.copy(y, y);
  const auto before = live_objects();
  expect_refusal(errc::driver, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED", [&] {
    return s.capture([&] {
      s.copy(ints{5}, y);
      expect(SIMULATOR(cuStreamSynchronize)(s.native()) != CUDA_SUCCESS);
    });
  });
  expect(live_objects() == before);
  s.copy(x, y);
  expect_same(y.item(), 1);
}

TEST(modules) {
  fail_each({"cuModuleGetFunction", "cuFuncGetAttribute"}, [] {
    ax::array<int> y(1);
    ax::module::load(data_path("plugin.axm")).launch("shapes::fill", y, 1);
  });
  use_toolkit("/good");
  fail_each({"cuLinkCreate", "cuLinkAddData", "cuLinkAddFile", "cuLinkComplete",
             "cuModuleLoadDataEx", "cuModuleGetFunction", "cuFuncGetParamInfo",
             "cuOccupancyMaxPotentialBlockSize", "cuLaunchKernel"},
            [] { run_axpy(load_bytes(nested_ptx())); });
}

TEST(the_device_runtime) {
  use_toolkit("/none");
  expect_refusal(errc::load, "/none/lib; set CUDA_HOME", [] { load_bytes(nested_ptx()); });
  run_axpy(load_bytes(contents_of("foreign.ptx")));
  use_toolkit("/bad");
  expect_refusal(errc::load, "\nnot a library", [] { load_bytes(nested_ptx()); });
}

TEST(out_of_memory_in_a_launch) {
  const ax::module m = ax::module::load(data_path("plugin.axm"));
  using result = std::tuple<long, ax::array<int>, ax::array<long>>;
  auto survey = [&] { return std::get<0>(m.launch<result>("survey", ints{1, 2}, 0)); };
  survey();
  const auto before = live_objects();
  const auto trims = SIMULATOR(axleSimCallCount)("cuMemPoolTrimTo");
  SIMULATOR(axleSimFail)("cuMemAllocFromPoolAsync", CUDA_ERROR_OUT_OF_MEMORY, 2, 2);
  const std::string message = expect_error(errc::out_of_memory, survey);
  for (const char *part : {"kernel 'survey' (", "Plugin.cpp:16", "asked for ", " free"})
    expect_mention(message, part);
  expect(SIMULATOR(axleSimCallCount)("cuMemPoolTrimTo") == trims + 1 && live_objects() == before);

  SIMULATOR(axleSimFail)("cuLaunchKernel", CUDA_ERROR_OUT_OF_MEMORY, 0, 1);
  expect_refusal(errc::out_of_memory, "bytes of local memory, with ", survey);
  expect_same(survey(), 3L);
}

TEST(a_failure_in_a_destructor_leaks_no_memory) {
  const ax::stream s;
  const auto before = SIMULATOR(axleSimLiveAllocations)();
  for (const char *call : {"cuCtxGetCurrent", "cuCtxPushCurrent", "cuEventCreate", "cuEventRecord",
                           "cuStreamWaitEvent", "cuMemFreeAsync", "cuMemHostAlloc"})
    for (int skip = 0; skip < 8; ++skip)
      for (const int count : {1, -1}) {
        {
          const ax::stream other;
          ax::array<int> shared(100), lent(1);
          const ax::graph work = other.capture([&] { other.copy(ints{1}, lent); });
          other.launch(work);
          s.copy(ints(100), shared);
          ax::detail::lend_array(lent.data(), skip % 2 ? s.native() : nullptr);
          SIMULATOR(axleSimFail)(call, CUDA_ERROR_UNKNOWN, skip, count);
        }
        SIMULATOR(axleSimFail)(call, 0, 0, 0);
        s.synchronize();
        if (SIMULATOR(axleSimLiveAllocations)() != before)
          fail("a leak after failure " + show(skip) + " of " + call, place::current());
      }
}

TEST(an_old_driver_still_runs_foreign_entries) { run_axpy(load_bytes(contents_of("foreign.ptx"))); }
