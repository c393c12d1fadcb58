// The wave field of many point sources at many receivers. The matrix of all pairs is never stored.

#include <axle/axle.h>

#include <cmath>
#include <complex>
#include <cstdio>
#include <vector>

namespace ax = axle;
using Complex = std::complex<float>;

struct Point {
  float x, y, z;
};

Complex green(Point a, Point b, float wavenumber) {
  const float distance = std::hypot(a.x - b.x, a.y - b.y, a.z - b.z);
  return std::exp(Complex(0, wavenumber * distance)) / distance;
}

AXLE_KERNEL ax::expr<Complex> field(ax::in<Point> receivers, ax::in<Point> sources,
                                    ax::in<Complex> amplitudes, float wavenumber) {
  auto pairs = ax::map(green, receivers(ax::slice{}, ax::newaxis), sources, wavenumber);
  return ax::sum(pairs * amplitudes, ax::axis<1>);
}

int main() {
  // A ring of sources, and a line of receivers above it.
  std::vector<Point> sources, receivers;
  std::vector<Complex> amplitudes;
  for (int j = 0; j < 300; ++j) {
    const float angle = 0.021f * float(j);
    sources.push_back({std::cos(angle), std::sin(angle), 0});
    amplitudes.push_back(std::polar(1.0f, 2 * angle));
  }
  for (int i = -50; i <= 50; ++i)
    receivers.push_back({0.05f * float(i), 0, 2});

  const float wavenumber = 6;
  const auto result = ax::launch<field>(receivers, sources, amplitudes, wavenumber).to_vector();
  std::printf("|field| at the first receiver: %.2f\n", std::abs(result[0]));

  for (std::size_t i = 0; i < receivers.size(); ++i) {
    std::complex<double> want = 0;
    for (std::size_t j = 0; j < sources.size(); ++j)
      want += green(receivers[i], sources[j], wavenumber) * amplitudes[j];
    if (!(std::abs(std::complex<double>(result[i]) - want) < 1e-3))
      return 1;
  }
}
