// How the runtime carries out a plan. The plans are made here, around a kernel that reports what it
// was passed.
// RUN: llvm-as %S/Inputs/probe.ll -o %t.bc
// RUN: base64 -w0 %t.bc > %t.ir
// RUN: %on-sm90 AXLE_SIM_MAX_GRID=3 AXLE_SIM_DRIVER_VERSION=12000 PROBE_IR=%t.ir runtime-plans

#include "Check.h"
#include "Choice/ByProgram.h"
#include "Cuda/Session.h"
#include "Format/ModuleFile.h"
#include "Simulated.h"

#include <array>
#include <fstream>

using namespace axle::format;
using ax::errc;

namespace {

struct report {
  std::uint64_t epoch, tag;
  bool operator==(const report &) const = default;
};
using reports = std::vector<report>;

std::string probe_ptx(int target) {
  std::string ir;
  std::ifstream(std::getenv("PROBE_IR")) >> ir;
  return ".version 7.8\n.target sm_" + show(target) + "\n// axle-ir: " + ir + "\n";
}

/// The plan of `void probe(out<report> y, long fault)`. Each element is one block of one of two
/// passes.
Image probe_plan() {
  Image plan;
  plan.Name = "probe";
  plan.Where = {"probe.cpp", 10};
  plan.Targets = {75};
  plan.Parameters = {{"y", {}, Access::out, 1}, {"fault", {}}};
  plan.Parameters[0].Element.Bytes = sizeof(report);
  plan.Parameters[1].Element.Bytes = sizeof(long);
  plan.Sizes = {{SizeOp::Extent, 0, 0}, {SizeOp::Constant, 0}};
  plan.Sites = {{Fault::element_index, {"probe.cpp", 12}}};
  plan.Buffers = {{BufferKind::Parameter, 0, 16, {0}}};
  Stage &stage = plan.Stages.emplace_back();
  stage.Extents = {0};
  stage.Words = 34;
  stage.Addresses = {{0, 16, 1, 32}};
  stage.Values = {{1, 33}};
  enum : SizeId { zero, two, eight, elements, blocks, arena_bytes };
  stage.Program = {{SizeOp::Constant, 0},         {SizeOp::Constant, 2},
                   {SizeOp::Constant, 8},         {SizeOp::OfKernel, 0},
                   {SizeOp::UDiv, elements, two}, {SizeOp::Mul, blocks, eight}};
  Variant &variant = stage.Variants.emplace_back();
  variant.Applies = variant.IsPreferred = variant.Passes = two;
  variant.Blocks = blocks;
  variant.ArenaBytes = arena_bytes;
  variant.Entry = "probe";
  variant.Threads = 1;
  variant.Ptx = {probe_ptx(75)};
  return plan;
}

Variant &variant_of(Image &plan) { return plan.Stages[0].Variants[0]; }

std::string encoded;
ax::detail::image bound{};

void use_plan(Image plan) {
  for (Stage &stage : plan.Stages)
    for (Variant &variant : stage.Variants)
      variant.Cubins.resize(plan.Targets.size());
  encoded = encode(plan);
  bound = {encoded.data(), encoded.size()};
}

void probe(ax::out<report>, long) {}

using two_reports = std::array<report, 2>;
std::pair<two_reports, ax::expr<report>> returning(ax::out<report>, long) { std::abort(); }

/// Writes to the parameter, then to a temporary, then to each result.
Image returning_plan() {
  Image plan = probe_plan();
  plan.Results.resize(2);
  plan.Results[0].Element.Bytes = 32;
  plan.Results[1].Element.Bytes = 16;
  plan.Results[1].IsArray = true;
  plan.Results[1].Rank = 1;
  plan.Buffers.push_back({BufferKind::Temporary, 0, 16, {0}, 1, 1});
  plan.Buffers.push_back({BufferKind::ValueResult, 0, 32, {}});
  plan.Buffers.push_back({BufferKind::ArrayResult, 1, 16, {0}});
  for (std::uint32_t buffer = 1; buffer < 4; ++buffer) {
    plan.Stages.push_back(plan.Stages[0]);
    plan.Stages.back().Addresses[0].Buffer = buffer;
  }
  return plan;
}

} // namespace

template struct ax::detail::bind<&probe, &bound>;
template struct ax::detail::bind<&returning, &bound>;

namespace {

reports run_probe(const ax::stream &s, index_t blocks) {
  reports y(2 * blocks);
  s.launch<probe>(y, 0);
  return y;
}

std::string failure(errc code, const Image &plan, place at = place::current()) {
  use_plan(plan);
  const auto allocations = SIMULATOR(axleSimLiveAllocations)();
  const std::string message = expect_error(code, [] { run_probe(ax::stream(), 1); }, at);
  expect(mentions(message, "kernel 'probe' (probe.cpp:10): "), at);
  expect(SIMULATOR(axleSimLiveAllocations)() == allocations, at);
  return message;
}

} // namespace

TEST(slices_and_passes) {
  use_plan(probe_plan());
  const reports y = run_probe(ax::stream(), 7);
  for (int i = 0; i < 14; ++i)
    expect_same(y[i], i < 7 ? report{1, 0} : report{2, 1});
}

// A runtime that has never heard of a variant runs it all the same.
TEST(first_variant_that_applies_and_is_preferred_runs) {
  Image plan = probe_plan();
  Stage &stage = plan.Stages[0];
  const auto add = [&](Size step) {
    stage.Program.push_back(step);
    return static_cast<SizeId>(stage.Program.size() - 1);
  };
  const SizeId zero = add({SizeOp::Constant, 0}), one = add({SizeOp::Constant, 1});
  Variant single = stage.Variants[0];
  single.Name = "single";
  single.Passes = one;
  single.Applies = add({SizeOp::Equal, add({SizeOp::AddressBits, 0, 31}), zero});
  single.IsPreferred = add({SizeOp::SLess, one, single.Blocks});
  stage.Variants.insert(stage.Variants.begin(), single);
  use_plan(plan);

  auto passes_over = [](index_t first, index_t count) {
    const ax::array<report> all(reports(8, {0, 0}));
    ax::stream().launch<probe>(ax::view<report>(const_cast<report *>(all.data()) + first, {count}),
                               0);
    return all.to_vector()[first + count - 1].epoch == 0 ? 1 : 2;
  };
  expect_same(passes_over(0, 4), 1);
  expect_same(passes_over(1, 4), 2);
  expect_same(passes_over(0, 2), 2);
  axle::runtime::forceVariant("single");
  expect_same(passes_over(0, 2), 1);
  expect_same(passes_over(1, 2), 2);
  axle::runtime::forceVariant("");

  stage.Variants.pop_back();
  expect(mentions(failure(errc::load, plan), "no variant of a stage suits"));
}

TEST(no_blocks) {
  use_plan(probe_plan());
  const auto launches = SIMULATOR(axleSimCallCount)("cuLaunchKernel");
  run_probe(ax::stream(), 0);
  expect(SIMULATOR(axleSimCallCount)("cuLaunchKernel") == launches);
}

TEST(arena_is_kept_until_it_grows) {
  use_plan(probe_plan());
  const ax::stream s;
  run_probe(s, 1);
  expect(run_probe(s, 1) == reports{{3, 2}, {4, 3}});
  expect(run_probe(s, 2) == reports{{5, 0}, {5, 0}, {6, 5}, {6, 5}});
}

TEST(epoch_wraps) {
  use_plan(probe_plan());
  axle::runtime::Session::get()->DefaultStream->Epoch = UINT32_MAX - 1;
  expect(run_probe(ax::stream::borrow(nullptr), 1) == reports{{UINT32_MAX, 0}, {1, 0}});
}

TEST(results) {
  use_plan(returning_plan());
  ax::array<report> y(2);
  const auto copies = SIMULATOR(axleSimCallCount)("cuMemcpyDtoHAsync");
  const auto [value, array] = ax::stream().launch<returning>(y, 0);
  expect(SIMULATOR(axleSimCallCount)("cuMemcpyDtoHAsync") == copies);
  expect(value == two_reports{{{5, 4}, {6, 5}}});
  expect(array.to_vector() == reports{{7, 6}, {8, 7}});
}

TEST(host_output_is_uploaded_unless_overwritten) {
  Image plan = probe_plan();
  use_plan(plan);
  reports y(3, {9, 9});
  ax::launch<probe>(y, 0);
  expect_same(y[2], report{9, 9});

  plan.Parameters[0].IsOverwritten = true;
  use_plan(plan);
  const auto uploads = SIMULATOR(axleSimCallCount)("cuMemcpyHtoDAsync");
  run_probe(ax::stream(), 1);
  expect(SIMULATOR(axleSimCallCount)("cuMemcpyHtoDAsync") == uploads);
}

TEST(fault_is_thrown_once_by_the_next_wait) {
  use_plan(probe_plan());
  const ax::stream s;
  ax::array<report> y(2);
  s.launch<probe>(y, -5);
  expect(expect_error(errc::index, [&] { s.synchronize(); }) ==
         "kernel 'probe' (probe.cpp:10): index -5 is out of range for extent 1 at probe.cpp:12");
  s.synchronize();

  ax::stream().launch<probe>(y, 7);
  expect(mentions(expect_error(errc::index, [&] { y.to_vector(); }), "index 7"));
  y.to_vector();
}

TEST(checks_come_first) {
  Image plan = probe_plan();
  plan.Sizes.push_back({SizeOp::Argument, 1, 0, 8});
  plan.Checks = {{Fault::shape_mismatch, 2, {0}, {2, 0}, {"probe.cpp", 11}}};
  expect(mentions(failure(errc::shape, plan), "[2] and [0, 2] do not match at probe.cpp:11"));
}

TEST(bad_pointers) {
  use_plan(probe_plan());
  ax::array<report> y(4);
  auto *odd = reinterpret_cast<report *>(reinterpret_cast<char *>(y.data()) + 4);
  expect_error(errc::argument, [&] { ax::launch<probe>(ax::view<report>(odd, {2}), 0); });
  expect_error(errc::argument, [&] { ax::launch<probe>(ax::view<report>(nullptr, {2}), 0); });
  expect_error(errc::overlap, [&] { ax::launch<probe>(ax::view<report>(y.data(), {2}, {0}), 0); });
}

TEST(targets) {
  Image plan = probe_plan();
  plan.Targets = {75, 90, 100};
  variant_of(plan).Ptx = {"wrong", probe_ptx(90), "wrong"};
  use_plan(plan);
  run_probe(ax::stream(), 1);

  plan.Targets = {100};
  variant_of(plan).Ptx = {probe_ptx(100)};
  expect(mentions(failure(errc::load, plan),
                  "compiled for sm_100, but this GPU is sm_90; compile it with --arch=sm_90"));
}

// The simulated device runs no machine code, so these cubins hold PTX.
TEST(cubins) {
  Image plan = probe_plan();
  plan.Targets = {80, 90};
  variant_of(plan).Ptx = {"wrong", "wrong"};
  variant_of(plan).Cubins = {"wrong", probe_ptx(90)};
  use_plan(plan);
  run_probe(ax::stream(), 1);

  auto loads_of = [](const Image &tried) {
    const auto before = SIMULATOR(axleSimCallCount)("cuModuleLoadDataEx");
    use_plan(tried);
    run_probe(ax::stream(), 1);
    return SIMULATOR(axleSimCallCount)("cuModuleLoadDataEx") - before;
  };
  // One that the driver refuses gives way to PTX, and one of another major version is not tried.
  variant_of(plan).Ptx = {probe_ptx(80), probe_ptx(90)};
  variant_of(plan).Cubins = {"wrong", "wrong"};
  expect(loads_of(plan) == 2);
  plan.Targets = {80, 100};
  expect(loads_of(plan) == 1);
}

TEST(driver_too_old) {
  Image plan = probe_plan();
  const std::string too_new = ".version 8.6\n.target sm_90\n";
  plan.Targets = {75, 90};
  variant_of(plan).Ptx = {probe_ptx(75), too_new};
  use_plan(plan);
  run_probe(ax::stream(), 1);

  plan = probe_plan();
  plan.Targets = {90};
  variant_of(plan).Ptx = {too_new};
  expect(mentions(failure(errc::load, plan),
                  "the driver supports CUDA 12.0, but PTX 8.6 needs CUDA 12.7; update the driver, "
                  "or compile with --arch=sm_75"));

  SIMULATOR(axleSimFail)("cuModuleLoadDataEx", CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 0, 1);
  expect(mentions(failure(errc::load, probe_plan()), "compile with --cubin --arch=sm_90"));
}

TEST(load_failure_shows_the_log) {
  Image plan = probe_plan();
  variant_of(plan).Ptx = {".version 7.8\n.target sm_75\n"};
  expect(mentions(failure(errc::load, plan), "embed-ir"));
}

TEST(resources) {
  Image plan = probe_plan();
  variant_of(plan).SharedBytes = 100000;
  use_plan(plan);
  run_probe(ax::stream(), 1);

  const auto modules = SIMULATOR(axleSimLiveModules)();
  variant_of(plan).SharedBytes = 300000;
  expect(mentions(failure(errc::out_of_resources, plan), "300000 bytes of shared memory"));
  plan = probe_plan();
  variant_of(plan).Threads = 128;
  expect(mentions(failure(errc::out_of_resources, plan), "needs 128 threads"));
  expect(SIMULATOR(axleSimLiveModules)() == modules);

  SIMULATOR(axleSimFail)("cuLaunchKernel", CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 0, 1);
  expect(mentions(failure(errc::out_of_resources, probe_plan()), "registers"));
}

TEST(each_failing_call_is_reported_and_leaks_nothing) {
  use_plan(returning_plan());
  const auto allocations = SIMULATOR(axleSimLiveAllocations)();
  for (const char *call : {"cuMemAllocFromPoolAsync", "cuMemcpyHtoDAsync", "cuMemsetD8Async",
                           "cuLaunchKernel", "cuStreamSynchronize", "cuMemcpyDtoHAsync"}) {
    for (int skip = 0;; ++skip) {
      SIMULATOR(axleSimFail)(call, CUDA_ERROR_UNKNOWN, skip, 1);
      try {
        reports y(2);
        ax::stream().launch<returning>(y, 0);
        expect(skip > 0);
        break;
      } catch (const ax::error &error) {
        expect(mentions(error.what(), call) && mentions(error.what(), "probe.cpp:10"));
      }
      expect(SIMULATOR(axleSimLiveAllocations)() == allocations);
    }
    SIMULATOR(axleSimFail)(call, 0, 0, 0);
  }
}
