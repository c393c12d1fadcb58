#include "Samples.h"

#include <axle/axle.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace ax = axle;
using ax::index_t;

namespace kernels {

AXLE_KERNEL ax::expr<float> generate(noise source, index_t n) {
  return ax::map(source, ax::iota(n));
}

} // namespace kernels

ax::array<float> on_device(noise source, index_t n) {
  return ax::launch<kernels::generate>(source, n);
}

void check(double got, double want, double tolerance) {
  if (std::abs(got - want) <= tolerance)
    return;
  std::ostringstream text;
  text.precision(9);
  text << "got " << got << ", want " << want;
  throw std::runtime_error(text.str());
}

void check_samples(const ax::array<float> &y, double tolerance,
                   const std::function<double(index_t)> &want, index_t run) {
  const index_t n = y.size(), runs = 16;
  run = std::min(run, n);
  std::vector<float> got(run);
  for (index_t k = 0, next = 0; k < runs; ++k) {
    const index_t first = (n - run) * k / (runs - 1);
    ax::copy(y(ax::slice{first, first + run}), got);
    for (next = std::max(next, first); next < first + run; ++next)
      check(got[next - first], want(next), tolerance);
  }
}

double sum_tolerance(index_t n) { return 1e-5 * std::sqrt(static_cast<double>(n)); }
