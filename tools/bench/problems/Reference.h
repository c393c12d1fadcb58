// Tools for references that take milliseconds on 2^28 elements: reductions run on every core, and
// long outputs are sampled in runs that reach from the first element to the last.
#pragma once

#include "Problem.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

/// Long enough to cross several of a kernel's tiles.
inline constexpr index_t default_run = 20000;

/// Far above the rounding error of a tree of `n` floats below 1, and below one such float.
inline double sum_tolerance(index_t n) { return 1e-5 * std::sqrt(static_cast<double>(n)); }

index_t core_count();

/// Calls `work` with each number below `parts`, all at once.
void run_in_parallel(index_t parts, const std::function<void(index_t)> &work);

/// Joins `element(i)` for i in [first, last), in order. `State{}` must be the identity. A thread
/// takes at least `grain` elements.
template <class Element, class Join = std::plus<>>
auto fold(index_t first, index_t last, Element element, Join join = {}, index_t grain = 1 << 17) {
  using State = decltype(element(first));
  const index_t parts = std::clamp<index_t>((last - first) / grain, 1, core_count());
  const auto bound = [&](index_t part) { return first + (last - first) * part / parts; };
  std::vector<State> states(parts);
  run_in_parallel(parts, [&](index_t part) {
    State state{};
    for (index_t i = bound(part), end = bound(part + 1); i < end; ++i)
      state = join(state, element(i));
    states[part] = state;
  });
  return std::accumulate(states.begin(), states.end(), State{}, join);
}

/// Up to 16 runs that do not overlap, among `length` positions.
std::vector<line> runs_in(index_t length, index_t run);

struct sampling {
  double absolute = 0, relative = 0;
  index_t run = default_run;
};

using value_at = std::function<double(index_t)>;

/// Samples of a line of an output. `value` gets rising positions in the line.
samples sample_line(line along, sampling how, const value_at &value);

inline samples sample_map(index_t size, sampling how, const value_at &value) {
  return sample_line({0, 1, size}, how, value);
}

/// Samples of the inclusive scan of `element`. Its state must convert to double.
template <class Element, class Join = std::plus<>>
samples sample_scan(line along, sampling how, Element element, Join join = {}) {
  decltype(element(0)) state{};
  index_t next = 0;
  return sample_line(along, how, [&](index_t i) {
    state = join(state, i == next ? element(i) : fold(next, i + 1, element, join));
    next = i + 1;
    return static_cast<double>(state);
  });
}

inline samples scalar(double value, double tolerance = 0) { return {{0, 1, {value}, tolerance}}; }
