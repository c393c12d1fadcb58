// Kernels that are loaded from files: axlec's, and another compiler's.
// RUN: %on-sm90 execution-modules
// RUN: %on-sm75 AXLE_SIM_DEVICES=2 execution-modules
// RUN: %on-cpu execution-modules
// RUN: %on-baseline execution-modules
// RUN: %if gpu %{ %on-gpu execution-modules %}

#include "Files.h"

#include <array>
#include <complex>

using ax::errc;
using ax::slice;
using floats = std::vector<float>;
using ints = std::vector<int>;

namespace {

struct range {
  float low, high;
};

void need_gpu() {
  if (!on_gpu())
    skip("another compiler's code needs a GPU");
}

ax::module plugin() { return ax::module::load(data_path("plugin.axm")); }

using survey_result = std::tuple<long, ax::array<int>, ax::array<long>>;

void check_axpy(const ax::module &m) {
  const ax::stream s;
  for (const index_t n : some_sizes()) {
    const ax::array<int> x(ints(n, 2));
    ax::array<int> y(n);
    m.launch(s, "axpy", ax::grid::over(n), n, 3, x, y);
    m.launch(s, "axpy", ax::grid((n + 63) / 64, 64), n, 10, x.data(), y(slice{}));
    expect_each(y, n, [](index_t) { return 26; });
  }
}

} // namespace

TEST(kernels_by_name) {
  const ax::module m = plugin();
  expect(m.kernels().at(0) == "saxpy(float, in<float, 1>, inout<float, 1>)");
  ax::array<float> y(floats{1, 2, 3});
  m.launch("saxpy", 2.0f, floats{1, 1, 1}, y);
  m.launch("saxpy", 10, ax::flip(y), y);
  std::array<float, 3> on_host{};
  m.launch(ax::stream::borrow(nullptr), "saxpy", 0.5, y, on_host);
  expect(on_host == std::array{26.5f, 22.0f, 17.5f});
}

TEST(results) {
  const ax::module m = plugin();
  const auto [sum, large, sums] = m.launch<survey_result>("survey", ints{4, -1, 7}, 3);
  expect_same(sum, 10L);
  expect_elements(large, {4, 7});
  expect_elements(sums, {4, 3, 10});
  const ax::array<float, 2> x(floats{1, 9, 4, 5}, 2, 2);
  const range seen = m.launch<range>(ax::stream(), "widen", x, range{-2, 3});
  expect(seen.low == -2 && seen.high == 9);
}

TEST(overloads) {
  const ax::module m = plugin();
  ax::array<int> y(1);
  m.launch("shapes::fill", y, 5);
  expect_same(y.item(), 5);
  m.launch("shapes::fill", y, 6L);
  expect_same(y.item(), -6);
  m.launch("shapes::fill(out<int, 1>, long)", y, short{7});
  expect_same(y.item(), -7);
  expect_refusal(errc::argument, "several overloads",
                 [&] { m.launch("shapes::fill", y, short{7}); });

  ax::array<ax::half> halves(1);
  m.launch("shapes::fill", halves, 0.25);
  expect(halves.item() == 0.25f);
  ax::array<std::complex<float>> pairs(1);
  m.launch("shapes::fill", pairs, std::complex(1.0f, 2.0f));
  expect(pairs.item() == std::complex(1.0f, 2.0f));
  ax::array<ax::bfloat16> others(1);
  expect_refusal(errc::argument, "of type std::complex<float>, not axle::bfloat16",
                 [&] { m.launch("shapes::fill", others, 1); });
}

TEST(arguments_are_checked) {
  const ax::module m = plugin();
  ax::array<float> x(3), y(floats{1, 2, 3});
  ax::array<int> k(3);
  auto refused = [&](const char *why, const char *name, auto &&...arguments) {
    expect_refusal(errc::argument, why, [&] { m.launch(name, arguments...); });
  };
  refused("has no kernel 'daxpy'; it has:\n  saxpy(float", "daxpy");
  refused("Plugin.cpp:14): it takes 3 arguments, not 2", "saxpy", 1, x);
  refused("'a' must be float, not an array", "saxpy", x, x, y);
  refused("'a' must be float, not bool", "saxpy", true, x, y);
  refused("'x' must be an array of float, not a value", "saxpy", 1, 1, y);
  refused("a pointer needs a view", "saxpy", 1, x.data(), y);
  refused("'x' must have elements of type float, not 32-bit signed integer", "saxpy", 1, k, y);
  refused("'x' must have rank 1, not 2", "saxpy", 1, x(ax::newaxis), y);
  refused("'y' is written, so it cannot be const", "saxpy", 1, x, std::as_const(y));
  refused("'floor' is out of the range of short", "survey", k, 32768);
  refused("'floor' must be short, not double", "survey", k, 1.0);
  refused("'seen' must be Range, not double", "widen", x(ax::newaxis), 1.0);
  refused("use launch<std::tuple<long, axle::array<int, 1>, axle::array<long, 1>>>", "survey", k,
          1);
  expect_refusal(errc::argument, "use launch<void>", [&] { m.launch<float>("saxpy", 1, x, y); });
  expect_refusal(errc::argument, "takes no grid", [&] { m.launch("saxpy", ax::grid(1, 1), x); });
  expect_refusal(errc::argument, "empty module", [] { ax::module().launch("saxpy"); });
  expect_error(errc::shape, [&] { m.launch("saxpy", 1, x(slice{1}), y); });
  expect_elements(y, {1, 2, 3});
}

TEST(work_and_graphs_outlive_their_module) {
  const auto loaded = is_simulated() ? SIMULATOR(axleSimLiveModules)() : 0;
  const ax::stream s;
  ax::array<float> x(floats{1, 2}), y(2);
  plugin().launch(s, "saxpy", 1, x, y);
  ax::graph work = s.capture([&, m = plugin()] { m.launch(s, "saxpy", 10, x, y); });
  s.launch(work);
  work = {};
  expect_elements(y, {11, 22});

  ax::array<int> at(ints{2}), picked(1);
  expect_refusal(errc::index, "kernel 'pick' (", [&] {
    plugin().launch(s, "pick", at, at, picked); // The CPU refuses it here already.
    s.synchronize();
  });
  expect(!is_simulated() || SIMULATOR(axleSimLiveModules)() == loaded);
}

TEST(bad_files_are_refused) {
  const std::string whole = contents_of("plugin.axm"), cubin = contents_of("foreign.cubin");
  auto refused = [](const char *why, const std::string &bytes, place at = place::current()) {
    expect_refusal(errc::load, why, [&] { load_bytes(bytes); }, at);
  };
  for (const std::size_t length : {std::size_t{5}, whole.size() / 2, whole.size() - 1})
    refused("truncated", whole.substr(0, length));
  refused("corrupt", replaced(whole, "saxpy", "sexpy"));
  std::string newer = whole;
  ++newer[4];
  refused("version", newer);
  refused("it is empty", "");
  refused("not an Axle module, PTX, a cubin or a fatbin", "#include <axle/axle.h>\n");
  for (const std::size_t length : {std::size_t{20}, cubin.size() / 2, cubin.size() - 1})
    refused("truncated", cubin.substr(0, length));
  refused("truncated", std::string("\x50\xed\x55\xba\1\0\x10\0\1\1\0\0\0\0\0\0", 16));
  expect_refusal(errc::load, "not a cubin",
                 [] { ax::module::load(data_path("../execution-modules")); });
  expect_refusal(errc::load, "cannot load /no/such.axm: No such file",
                 [] { ax::module::load("/no/such.axm"); });
  expect_refusal(errc::load, "Is a directory", [] { ax::module::load("/"); });
  if (!on_gpu())
    for (const char *name : {"foreign.ptx", "stored-1.axm"})
      expect_refusal(errc::no_device, "no code for this CPU",
                     [&] { ax::module::load(data_path(name)); });
}

TEST(foreign_ptx) {
  need_gpu();
  if (!driver_calls_may_fail())
    skip("it makes driver calls that fail");
  const ax::module m = ax::module::load(data_path("foreign.ptx"));
  for (int gpu = 0; gpu < std::min(ax::device_count(), 2); ++gpu) {
    const ax::device_scope scope(gpu);
    check_axpy(m);
  }

  const ax::stream s;
  ax::array<int> y(ints{1, 2, 3});
  const ax::graph twice = s.capture([&] { m.launch(s, "axpy", ax::grid::over(3), 3L, 1, y, y); });
  s.launch(twice);
  s.launch(twice);
  expect_elements(y, {4, 8, 12});
}

TEST(foreign_cubin) {
  need_gpu();
  if (!driver_calls_may_fail())
    skip("it makes driver calls that fail");
  auto load = [] { return ax::module::load(data_path("foreign.cubin")); };
  if (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) == 9 && !is_simulated())
    check_axpy(load());
  else
    expect_refusal(errc::load, "this GPU is sm_", load);
}

TEST(foreign_launches_are_checked) {
  need_gpu();
  if (!driver_calls_may_fail())
    skip("it makes driver calls that fail");
  const ax::module m = ax::module::load(data_path("foreign.ptx"));
  ax::array<int> y(ints{1, 2, 3});
  const ax::grid one(1, 32);
  auto refused = [&](errc code, const char *why, ax::grid shape, auto &&...arguments) {
    expect_refusal(code, why, [&] { m.launch("axpy", shape, arguments...); });
  };
  refused(errc::argument, "foreign.ptx): it takes 4 arguments, not 3", one, 3L, 1, y);
  refused(errc::argument, "argument 1 must have 8 bytes, not the 4", one, 3, 1, y, y);
  refused(errc::argument, "argument 3 is on the host", one, 3L, 1, ints(3), y);
  refused(errc::argument, "argument 3 is not row-major", one, 3L, 1, ax::flip(y), y);
  refused(errc::argument, "over -1 elements", ax::grid::over(-1), 3L, 1, y, y);
  refused(errc::argument, "[0, 1, 1] threads", {1, 0}, 3L, 1, y, y);
  refused(errc::out_of_resources, "[1, 65536, 1] blocks", {{1, 65536}, 1}, 3L, 1, y, y);
  refused(errc::out_of_resources, "needs 256 threads", {1, {16, 16}}, 3L, 1, y, y);
  refused(errc::out_of_resources, "needs 999999 bytes of shared", {1, 1, 999999}, 3L, 1, y, y);
  expect_refusal(errc::argument, "no entry 'ax'", [&] { m.launch("ax", one); });
  expect_refusal(errc::argument, "needs an axle::grid", [&] { m.launch("axpy", 3L, 1, y, y); });
  expect_elements(y, {1, 2, 3});
  m.launch("axpy", ax::grid(1, 32, 60000), 3L, 1, y, y);
  expect_elements(y, {2, 4, 6});
}

TEST(foreign_load_failures_are_explained) {
  need_gpu();
  if (!driver_calls_may_fail())
    skip("it makes driver calls that fail");
  const std::string ptx = contents_of("foreign.ptx");
  // The simulated driver reads the IR that follows the PTX.
  const std::string broken =
      is_simulated() ? replaced(ptx, "axle-ir: ", "axle-ir: ?") : replaced(ptx, "ret;", "bogus;");
  expect_refusal(errc::load, is_simulated() ? "\nbad embedded IR" : "bogus",
                 [&] { load_bytes(broken); });
  expect_refusal(errc::load, "but PTX 9.9 needs CUDA 13.9; update the driver",
                 [&] { load_bytes(replaced(ptx, ".version 6.3", ".version 9.9")); });
  const std::string newer =
      replaced(replaced(ptx, ".version 6.3", ".version 8.8"), "sm_75", "sm_121");
  if (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) < 12)
    expect_refusal(errc::load, "the code is for sm_121, but this GPU is sm_",
                   [&] { load_bytes(newer); });
}
