// Loops around array operations, counted by the host or decided by the device.
// RUN: %on-every-device execution-loops
// RUN: env AXLE_SIM_DRIVER_VERSION=12020 %on-sm90 execution-loops
// RUN: env AXLE_SIM_WATCHDOG=1 %on-sm90 execution-loops

#include "Axes.h"
#include "Surroundings.h"

#include <axle/all.h>

#include <array>

using ax::errc;
using word = std::uint32_t;

constexpr slice all{}, inner{1, -1}, before{0, -2}, after{.start = 2};

namespace {

const std::vector<int> counts{0, 1, 2, 3, 7, 8, 9, 17, 130, 251};

host<word> words(index_t n) { return integers<word>(n, 0, 1000); }

host<word> stirred(const host<word> &x, int rounds) {
  const index_t n = x.size();
  host<word> u = generate(n, [&](index_t i) { return x[i]; });
  for (int t = 0; t < rounds; ++t)
    u = generate(n, [&](index_t i) { return 3 * u[(i + n - 1) % n] + u[(i + 1) % n]; });
  return u;
}

auto stir(const auto &u) { return 3u * ax::roll(u, 1) + ax::roll(u, -1); }

/// Whether conditions on data need no wait.
bool has_conditional_nodes() {
  int version = 0;
  DRIVER(cuDriverGetVersion, &version);
  return version >= 12040 && !attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
}

/// Only the simulated device can tell.
template <class F> long calls_during(const char *name, F action) {
  const auto first = SIMULATOR(axleSimCallCount)(name);
  action();
  return static_cast<long>(SIMULATOR(axleSimCallCount)(name) - first);
}

} // namespace

AXLE_KERNEL auto counted(ax::in<word> x, int rounds) {
  ax::expr<word> u = x;
  for (int t = 0; t < rounds; ++t)
    u = stir(u);
  return u;
}

AXLE_KERNEL void counted_by_data(ax::inout<word> u, ax::in<int> rounds) {
  for (int t = 0; t < ax::max(rounds); ++t)
    u = stir(u);
}

TEST(an_array_is_carried_any_number_of_rounds) {
  for (const index_t n : {0, 1, 1500})
    for (const int rounds : counts) {
      const auto x = words(n);
      expect_elements(ax::launch<counted>(x, rounds), stirred(x, rounds));
      auto u = upload(x);
      ax::launch<counted_by_data>(u, host<int>{rounds});
      expect_elements(u, stirred(x, rounds));
    }
}

AXLE_KERNEL void a_thousand(ax::inout<word> u) {
  for (int t = 0; t < 1000; ++t)
    u = stir(u);
}

TEST(a_long_constant_loop_stays_a_loop) {
  auto x = words(50);
  const auto want = stirred(x, 1000);
  ax::launch<a_thousand>(x);
  expect_elements(x, want);
}

AXLE_KERNEL void relax(ax::inout<word, 2> p, int rounds) {
  for (int t = 0; t < rounds; ++t) {
    p(inner, inner) = p(before, inner) + p(after, inner) + 3u * p(inner, before) + p(inner, after);
    p(0) = p(1) + 1u;
    p(all, -1) += p(all, -2);
  }
}

TEST(a_part_of_a_strided_array_changes_buffers_with_its_edges) {
  for (const int rounds : {0, 1, 2, 5, 131}) {
    const shape s{9, 14};
    auto want = random_matrix<word>(s, 0, 99);
    ax::array<word, 2> wide(s.rows, 2 * s.columns);
    const auto p = wide(all, slice{.step = 2});
    ax::copy(want.view(), p);
    ax::launch<relax>(p, rounds);
    for (int t = 0; t < rounds; ++t) {
      const matrix<word> old{
          generate(s.rows * s.columns, [&](index_t k) { return want.elements[k]; }), s.rows,
          s.columns};
      for (index_t i = 1; i + 1 < s.rows; ++i)
        for (index_t j = 1; j + 1 < s.columns; ++j)
          want(i, j) = old(i - 1, j) + old(i + 1, j) + 3 * old(i, j - 1) + old(i, j + 1);
      for (index_t j = 0; j < s.columns; ++j)
        want(0, j) = want(1, j) + 1;
      for (index_t i = 0; i < s.rows; ++i)
        want(i, s.columns - 1) += want(i, s.columns - 2);
    }
    auto got = random_matrix<word>(s);
    ax::copy(p, got.view());
    expect_elements(got.elements, want.elements);
  }
}

AXLE_KERNEL auto leapfrog(ax::in<word> x, ax::in<int> rounds) {
  ax::expr<word> now = x, last = x + 1u, oldest = x + 2u;
  for (int t = rounds(0); t > 0; --t) {
    const auto next = stir(now) - last + ax::flip(oldest);
    oldest = last;
    last = now;
    now = next;
  }
  return std::pair(now, oldest);
}

TEST(arrays_take_over_from_each_other) {
  const index_t n = 70;
  for (const int rounds : counts) {
    const auto x = words(n);
    auto now = stirred(x, 0), last = generate(n, [&](index_t i) { return x[i] + 1; }),
         oldest = generate(n, [&](index_t i) { return x[i] + 2; });
    for (int t = 0; t < rounds; ++t) {
      auto next = stirred(now, 1);
      for (index_t i = 0; i < n; ++i)
        next[i] += oldest[n - 1 - i] - last[i];
      oldest = std::exchange(last, std::exchange(now, std::move(next)));
    }
    const auto got = ax::launch<leapfrog>(x, host<int>{rounds});
    expect_elements(got.first, now);
    expect_elements(got.second, oldest);
  }
}

AXLE_KERNEL void scan_often(ax::inout<word> x, int rounds, ax::in<int> more) {
  for (int t = 0; t < rounds; ++t)
    x = ax::cast<word>(ax::cumsum(x));
  for (int t = 0; t < more(0); ++t)
    x = ax::cast<word>(ax::cumsum(x));
}

TEST(a_scan_takes_no_totals_from_the_round_before) {
  auto want = words(is_full_run() && !is_simulated() ? 500000 : 9000);
  auto x = upload(want);
  ax::launch<scan_often>(x, 110, host<int>{19});
  for (int t = 0; t < 129; ++t)
    for (index_t i = 1; i < want.size(); ++i)
      want[i] += want[i - 1];
  expect_elements(x, want);
}

AXLE_KERNEL void cholesky(ax::inout<double, 2> a) {
  for (index_t k = 0; k < a.extent(0); ++k) {
    const slice rest{.start = k + 1};
    a(k, k) = ax::sqrt(a(k, k));
    a(rest, k) /= a(k, k);
    a(k, rest) = 0;
    a(rest, rest) -= ax::outer(a(rest, k), a(rest, k));
  }
}

TEST(a_counter_moves_slices) {
  const index_t n = 23;
  auto lower = random_matrix<double>({n, n}), product = random_matrix<double>({n, n});
  for (index_t i = 0; i < n; ++i)
    for (index_t j = i; j < n; ++j)
      lower(i, j) = i == j ? 4 : 0;
  for (index_t i = 0; i < n; ++i)
    for (index_t j = 0; j < n; ++j)
      product(i, j) = fold(n, 0.0, [&](index_t k) { return lower(i, k) * lower(j, k); });
  auto a = upload(product);
  ax::launch<cholesky>(a);
  expect_matrix(a, {n, n}, [&](index_t i, index_t j) { return lower(i, j); });
}

/// Runs on `ax::inout` and on `plain` alike.
template <class X> int wander(X &x, int outer, int middle) {
  std::array<word, 4> seen{};
  for (int i = 0; i < outer; ++i) {
    for (int j = 0; j < middle; ++j)
      x.stir();
    int tries = 0;
    while (x.total() % 5 != 0) {
      x.add(i + ++tries);
      seen[x.total() % 4] += 1;
      if (x.total() % 7 == 0)
        continue;
      if (x.total() % 97 == 0)
        return -i;
      if (tries > 3)
        break;
      x.stir();
    }
  }
  return static_cast<int>(seen[0] + 3 * seen[1] + 9 * seen[2] + 27 * seen[3]);
}

AXLE_KERNEL int wanders(ax::inout<word> u, int outer, int middle) {
  struct {
    ax::inout<word> u;
    void stir() const { u = ::stir(u); }
    void add(word term) const { u += term; }
    word total() const { return static_cast<word>(ax::sum(u)); }
  } x{u};
  return wander(x, outer, middle);
}

TEST(loops_nest_with_break_continue_and_return) {
  struct plain {
    host<word> u;
    void stir() { u = stirred(u, 1); }
    void add(word term) {
      std::ranges::for_each(u, [&](word &each) { each += term; });
    }
    word total() const {
      return fold(u.size(), word{0}, [&](index_t i) { return u[i]; });
    }
  };
  int early = 0;
  for (int trial = 0; trial < 12; ++trial) {
    plain want{words(37)};
    auto u = upload(want.u);
    const int middle = trial == 0 ? 401 : trial % 3, outer = trial == 0 ? 2 : 5 * trial;
    const int result = wander(want, outer, middle);
    expect_same(ax::launch<wanders>(u, outer, middle), result);
    expect_elements(u, want.u);
    early += result < 0;
  }
  expect(early > 0 && early < 12);
}

AXLE_KERNEL void settle(ax::inout<word> u, ax::in<int> inner_rounds, int rounds) {
  for (int t = 0; t < rounds; ++t) {
    int left = inner_rounds(0);
    do
      u = stir(u);
    while (--left > 0);
  }
}

AXLE_KERNEL void settle_by_data(ax::inout<word> u, ax::in<int> rounds) {
  for (int t = 0; t < rounds(0); ++t) {
    u = stir(u);
    if (ax::sum(u) == 1) // never, but only the device knows
      u = 0;
  }
}

TEST(the_device_decides_inside_rounds_that_repeat) {
  const auto x = words(40);
  for (const int rounds : {1, 2, 3, 60}) {
    auto u = upload(x), v = upload(x);
    ax::launch<settle>(u, host<int>{3}, rounds);
    expect_elements(u, stirred(x, 3 * rounds));
    ax::launch<settle_by_data>(v, host<int>{rounds});
    expect_elements(v, stirred(x, rounds));
  }
}

AXLE_KERNEL auto converge(ax::in<float> x, float tolerance) {
  ax::expr<float> u = x;
  int rounds = 0;
  float total = 0;
  for (; rounds < 500; ++rounds) {
    const auto next = (ax::roll(u, 1) + u + ax::roll(u, -1)) / 3;
    const float change = ax::max(ax::abs(next - u));
    total += ax::sum(next * next);
    u = next;
    if (change < tolerance)
      break;
  }
  return std::pair(rounds, total);
}

TEST(print_the_bits_of_a_loop) {
  const auto [rounds, total] = ax::launch<converge>(uniform<float>(3001, -1, 1), 0.01f);
  expect(rounds > 8 && rounds < 500);
  std::printf("bits %d %a;\n", rounds, static_cast<double>(total));
}

TEST(a_loop_on_the_host_gives_the_same_bits) {
  if (!on_gpu())
    skip("it needs a GPU");
  auto bits = [](const std::string &environment) {
    const std::string text = output_of("print_the_bits", environment);
    return text.substr(text.find("bits "), text.find(';') - text.find("bits "));
  };
  expect_same(bits("AXLE_MAX_LAUNCH_MS=500"), bits(""));
}

TEST(rounds_neither_wait_nor_allocate) {
  if (!is_simulated() || !has_conditional_nodes())
    skip("it needs the simulated device, with conditional nodes");
  auto u = upload(words(100));
  const auto few = upload(host<int>{3}), many = upload(host<int>{300});
  ax::launch<counted_by_data>(u, few);
  for (const char *call : {"cuStreamSynchronize", "cuMemAllocFromPoolAsync", "cuLaunchKernel"}) {
    expect_same(calls_during(call, [&] { ax::launch<counted_by_data>(u, many); }),
                calls_during(call, [&] { ax::launch<counted_by_data>(u, few); }));
    expect_same(calls_during(call, [&] { ax::launch<counted>(u, 2401); }),
                calls_during(call, [&] { ax::launch<counted>(u, 241); }));
  }
  expect_same(
      calls_during("cuStreamSynchronize", [&] { ax::launch<converge>(ax::array<float>(9), 1.f); }),
      1L);
  expect_same(SIMULATOR(axleSimLiveGraphs)(), std::uint64_t{0});
}

AXLE_KERNEL ax::expr<int> doubled(ax::in<int> x, int times) {
  ax::expr<int> y = x;
  for (int i = 0; i < times; ++i)
    y = 2 * y;
  return y;
}

TEST(a_captured_loop_returns_its_array) {
  const ax::stream s;
  const auto x = upload(host<int>{1, 2, 3});
  ax::array<int> y;
  const auto work = s.capture([&] { y = s.launch<doubled>(x, 3); });
  s.launch(work);
  s.synchronize();
  expect_elements(y, {8, 16, 24});
}

TEST(loops_can_be_captured) {
  if (!is_simulated() && std::getenv("AXLE_MAX_LAUNCH_MS"))
    skip("a captured loop is a node even under a time limit");
  const ax::stream s;
  const auto x = words(300);
  auto u = upload(x);
  auto rounds = upload(host<int>{5});
  auto capture = [&] {
    return s.capture([&] {
      s.launch<counted_by_data>(u, rounds);
      s.launch<a_thousand>(u);
    });
  };
  int version = 12040;
  if (on_gpu())
    DRIVER(cuDriverGetVersion, &version);
  if (version < 12040)
    return expect_refusal(errc::argument, "takes a driver for CUDA 12.4", capture);
  const ax::graph both = capture();
  s.launch(both);
  s.synchronize();
  s.copy(host<int>{12}, rounds);
  s.launch(both);
  expect_elements(u, stirred(x, 2017));
}

constexpr int chase_line = __LINE__ + 3;
AXLE_KERNEL void chase(ax::in<int> next, ax::inout<int> at) {
  do
    at = next[at];
  while (ax::max(at) >= 0);
}

TEST(a_fault_ends_an_endless_loop) {
  auto at = upload(host<int>{0, 1});
  expect_refusal(errc::index, "Loops.cpp:" + std::to_string(chase_line), [&] {
    ax::launch<chase>(host<int>{1, 2, 3, 99}, at);
    download(at);
  });
}

constexpr int shrink_line = __LINE__ + 4;
AXLE_KERNEL auto shrink(ax::in<word> x, int rounds) {
  ax::expr<word> u = x;
  for (int t = 0; t < rounds; ++t)
    u = u(slice{.start = 1}) + 1u;
  return u;
}

AXLE_KERNEL void mismatch(ax::inout<word> x, ax::in<word> y, int rounds) {
  x += 1u;
  for (int t = 0; t < rounds; ++t)
    x = stir(x) + y;
}

TEST(shapes_are_checked_first_and_only_where_they_matter) {
  expect_same(ax::launch<shrink>(words(5), 0).size(), index_t{5});
  expect_refusal(errc::shape, "Loops.cpp:" + std::to_string(shrink_line),
                 [] { ax::launch<shrink>(words(5), 2); });
  auto x = upload(host<word>{1, 2});
  expect_error(errc::shape, [&] { ax::launch<mismatch>(x, words(3), 1); });
  ax::launch<mismatch>(x, words(3), 0);
  expect_elements(x, {2, 3});
}
