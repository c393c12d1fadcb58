#include "Reference.h"

#include <thread>

index_t core_count() {
  static const index_t cores = std::max(1u, std::thread::hardware_concurrency());
  return cores;
}

void run_in_parallel(index_t parts, const std::function<void(index_t)> &work) {
  std::vector<std::jthread> others;
  for (index_t part = 1; part < parts; ++part)
    others.emplace_back(std::cref(work), part);
  work(0);
}

std::vector<line> runs_in(index_t length, index_t run) {
  constexpr index_t count = 16;
  if (length <= count * run)
    return {{0, 1, length}};
  std::vector<line> runs;
  runs.reserve(count);
  for (index_t k = 0; k < count; ++k)
    runs.push_back({(length - run) * k / (count - 1), 1, run});
  return runs;
}

samples sample_line(line along, sampling how, const value_at &value) {
  samples all;
  for (const line run : runs_in(along.length, how.run)) {
    std::vector<double> values(run.length);
    for (index_t i = 0; i < run.length; ++i)
      values[i] = value(run.at(i));
    all.push_back({along.at(run.first), along.step, std::move(values), how.absolute, how.relative});
  }
  return all;
}
