#include "Shapes.h"

#include "Workloads.h"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>

using axle::index_t;

namespace {

constexpr index_t all_columns[] = {2, 5, 32, 100, 1000, 4096, 1 << 16, 1 << 20, 1 << 24};
constexpr int calls_in_batch = 3;

struct operation {
  const char *name;
  /// Percent of a copy's bandwidth to reach, up to 4096 columns and beyond.
  int narrow_bar, wide_bar;
  /// Checks and measures, then returns the number of elements written.
  index_t (*run)(shape matrix, const measure &time);
};

template <int Axis> index_t sum(shape matrix, const measure &time) {
  sum_along(Axis, matrix, time);
  return Axis == 0 ? matrix.columns : matrix.rows;
}

template <int Axis> index_t cumsum(shape matrix, const measure &time) {
  cumsum_along(Axis, matrix, time);
  return matrix.size();
}

index_t softmax(shape matrix, const measure &time) {
  softmax_of_rows(matrix, time);
  return matrix.size();
}

constexpr operation operations[] = {{"sum<0>", 70, 70, sum<0>},
                                    {"sum<1>", 70, 70, sum<1>},
                                    {"cumsum<0>", 62, 62, cumsum<0>},
                                    {"cumsum<1>", 70, 70, cumsum<1>},
                                    {"softmax", 70, 45, softmax}};

/// Elements that a copy reads or writes in a microsecond.
double copy_rate(index_t n, const timer &clock) {
  const auto copy =
      std::ranges::find(vector_workloads(), std::string_view("copy"), &workload::name);
  double time = 0;
  copy->run(n, [&](const auto &work) { time = clock.microseconds(work, calls_in_batch); });
  return 2 * static_cast<double>(n) / time;
}

std::string cell(const operation &chosen, shape matrix, const timer *clock, double full_rate) {
  double time = 0;
  const index_t written = chosen.run(matrix, [&](const auto &work) {
    if (clock)
      time = clock->microseconds(work, calls_in_batch);
  });
  if (!clock)
    return "ok ";
  const auto share =
      static_cast<int>(100 * static_cast<double>(matrix.size() + written) / time / full_rate);
  const int bar = matrix.columns <= 4096 ? chosen.narrow_bar : chosen.wide_bar;
  return std::to_string(share) + (share < bar ? "%*" : "% ");
}

} // namespace

bool sweep_shapes(const timer *clock) {
  const index_t n = index_t{1} << (clock ? 28 : 17);
  const double full_rate = clock ? copy_rate(n, *clock) : 0;
  if (clock)
    std::printf("Share of a copy's %.0f GB/s; * is below the bar\n",
                full_rate * sizeof(float) / 1e3);
  std::printf("%9s %9s", "rows", "columns");
  for (const operation &each : operations)
    std::printf(" %9s ", each.name);
  std::printf("\n");

  std::string failures;
  for (const index_t columns : all_columns) {
    if (columns > n)
      break;
    const shape matrix{n / columns, columns};
    std::printf("%9td %9td", matrix.rows, matrix.columns);
    for (const operation &each : operations) {
      std::string text = "FAILED ";
      try {
        text = cell(each, matrix, clock, full_rate);
      } catch (const std::exception &error) {
        failures +=
            each.name + (", " + std::to_string(columns)) + " columns: " + error.what() + "\n";
      }
      std::printf(" %10s", text.c_str());
    }
    std::printf("\n");
    std::fflush(stdout);
  }
  std::fputs(failures.c_str(), stdout);
  return failures.empty();
}
