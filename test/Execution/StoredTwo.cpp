// A module that release 0.2 wrote, with its loops, its waits and its code for the CPU.
// RUN: %on-sm90 execution-stored-two
// RUN: %on-sm75 AXLE_SIM_DRIVER_VERSION=12000 execution-stored-two
// RUN: %on-cpu execution-stored-two
// RUN: %on-cpu AXLE_CPU_ISA=baseline execution-stored-two
// RUN: %if gpu %{ %on-gpu execution-stored-two %}

#include "Axes.h"
#include "Surroundings.h"

namespace {

ax::module stored() { return ax::module::load(data_path("stored-2.axm")); }

struct weighting {
  float weights[2];
  short shift;
};

} // namespace

TEST(a_loop_that_the_host_counts) {
  for (const int steps : {0, 3, 4}) {
    auto want = integers<int>(1000, -9, 9);
    auto u = upload(want);
    stored().launch("relax", steps, u);
    for (int step = 0; step < steps; ++step) {
      const std::vector<int> old(want.begin(), want.end());
      for (index_t i = 1; i < 999; ++i)
        want[i] = old[i - 1] + old[i + 1] + step;
    }
    expect_elements(u, want);
  }
}

TEST(a_loop_and_a_size_that_the_data_decides) {
  const ax::module m = stored();
  auto x = upload(host<int>{3, 1000, 40});
  expect_same(m.launch<int>("halvings", x, 10), 7);
  expect_elements(x, {0, 7, 0});
  expect_elements(m.launch<ax::array<long>>("counted", host<int>{1, 3}), {0, 1, 2, 3});
}

TEST(sorts_filters_and_scans) {
  const ax::module m = stored();
  for (const index_t n : {100, 30001}) {
    auto x = integers<int>(n, -99999, 99999);
    const auto given = upload(x);
    ax::array<long> sums(n);
    m.launch("sums", given, sums);
    long total = 0;
    expect_each(sums, n, [&](index_t i) { return total += x[i]; });

    std::vector<int> kept;
    std::ranges::copy_if(x, std::back_inserter(kept), [](int each) { return each > 0; });
    expect_each(m.launch<ax::array<int>>("positive", given), std::ssize(kept),
                [&](index_t i) { return kept[i]; });

    std::ranges::sort(x);
    expect_elements(m.launch<ax::array<int>>("sorted", given), x);
  }
}

TEST(variants_that_depend_on_the_device) {
  const ax::module m = stored();
  // Enough parts for the tensor cores.
  const auto a = random_matrix<ax::half>({24, 24576}, -2, 2),
             b = random_matrix<ax::half>({24576, 24}, -2, 2);
  ax::array<float, 2> c(24, 24);
  m.launch("product", upload(a), upload(b), c);
  expect_matrix(c, {24, 24}, [&](index_t i, index_t j) {
    return fold(a.columns, 0.0f, [&](index_t k) { return float{a(i, k)} * float{b(k, j)}; });
  });

  const shape s{40, 40000}; // a cluster holds such a row
  const auto x = random_matrix<int>(s, -99999, 99999);
  ax::array<int, 2> y(s.rows, s.columns);
  m.launch("gaps", upload(x), y);
  int peak = 0;
  expect_matrix(y, s, [&](index_t i, index_t j) {
    if (j == 0)
      peak = *std::max_element(&x(i, 0), &x(i, 0) + s.columns);
    return peak - x(i, j);
  });
}

TEST(a_struct_and_checks) {
  const ax::module m = stored();
  auto weighted = [&](const host<float> &x, int at) {
    return m.launch<float>("weighted", weighting{{2, 10}, 5}, x, host<int>{at});
  };
  expect_same(weighted({1, 2, 3}, 1), 37.0f);
  expect_refusal(ax::errc::shape, "StoredPrograms.cpp:43", [&] { weighted({1}, 0); });
  expect_refusal(ax::errc::index, "StoredPrograms.cpp:44", [&] { weighted({1, 2}, 2); });
}
