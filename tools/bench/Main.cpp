// Checks each workload against a reference, then times it on the GPU.

#include "Shapes.h"
#include "Timer.h"
#include "Workloads.h"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <optional>
#include <string_view>
#include <vector>

static std::vector<workload> all_workloads() {
  std::vector<workload> all(vector_workloads().begin(), vector_workloads().end());
  all.insert(all.end(), axis_workloads().begin(), axis_workloads().end());
  return all;
}

static int usage(std::FILE *stream, int status) {
  std::fputs("Usage: axle-bench [--check] [--shapes | workload...]\n"
             "  --check   only check the results, at a small size; needs no GPU\n"
             "  --shapes  run sum, cumsum and softmax on matrices from narrow to wide\n"
             "Workloads:",
             stream);
  for (const workload &each : all_workloads())
    std::fprintf(stream, " %s", each.name);
  std::fputs("\n", stream);
  return status;
}

static void check_only(const workload &chosen) {
  chosen.run(30011, [&](const auto &) { std::printf("%-13s ok\n", chosen.name); });
}

static void check_and_time(const workload &chosen, const timer &clock) {
  const axle::index_t n = axle::index_t{1} << chosen.log2_size;
  chosen.run(n, [&](const std::function<void()> &work) {
    const double time = clock.microseconds(work, chosen.log2_size > 20 ? 10 : 1000);
    const double bytes = static_cast<double>(n * chosen.bytes_per_element);
    std::printf("%-13s 2^%d %9.1f", chosen.name, chosen.log2_size, time);
    if (bytes > 0)
      std::printf(" %7.0f", bytes / time / 1e3);
    else
      std::printf(" %7s", "-");
    if (chosen.bar > 0)
      std::printf(" %9.1f %+7.1f%%", chosen.bar, 100 * (time / chosen.bar - 1));
    std::printf("\n");
  });
}

int main(int argc, char **argv) try {
  bool timed = true, shapes = false;
  const std::vector<workload> all = all_workloads();
  std::vector<workload> chosen;
  for (const std::string_view word : std::span(argv + 1, argv + argc)) {
    const auto named = std::ranges::find(all, word, &workload::name);
    if (named != all.end())
      chosen.push_back(*named);
    else if (word == "--check")
      timed = false;
    else if (word == "--shapes")
      shapes = true;
    else
      return word == "--help" ? usage(stdout, 0) : usage(stderr, 2);
  }
  if (shapes && !chosen.empty())
    return usage(stderr, 2);
  if (chosen.empty())
    chosen = all;

  std::optional<timer> clock;
  if (timed) {
    clock.emplace();
    std::printf("%s; the bars are for an H100 80GB HBM3\n", clock->device_name().c_str());
  }
  if (shapes)
    return sweep_shapes(clock ? &*clock : nullptr) ? 0 : 1;

  if (timed)
    std::printf("%-13s %4s %9s %7s %9s %8s\n", "workload", "size", "us", "GB/s", "bar", "over");
  int status = 0;
  for (const workload &each : chosen) {
    try {
      timed ? check_and_time(each, *clock) : check_only(each);
    } catch (const std::exception &error) {
      std::printf("%-13s FAILED: %s\n", each.name, error.what());
      status = 1;
    }
    std::fflush(stdout);
  }
  return status;
} catch (const std::exception &error) {
  std::fprintf(stderr, "axle-bench: %s\n", error.what());
  return 1;
}
