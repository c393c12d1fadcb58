// The rest of NPBench: physics, signals and small numeric loops.
#include "Names.h"

#include <axle/complex.h>

#include <numbers>

using complex = std::complex<double>;

/// Between points on the unit sphere, by the haversine formula.
AXLE_KERNEL auto arc_distance(in<double> lat1, in<double> lon1, in<double> lat2, in<double> lon2) {
  const auto h = ax::square(ax::sin((lat2 - lat1) / 2)) +
                 ax::cos(lat1) * ax::cos(lat2) * ax::square(ax::sin((lon2 - lon1) / 2));
  return 2 * ax::atan2(ax::sqrt(h), ax::sqrt(1 - h));
}

/// The mean of the data in each of some rings.
AXLE_KERNEL auto azimint_hist(in<double> data, in<double> radius, index_t rings) {
  const double least = ax::min(radius), most = ax::max(radius);
  return ax::histogram(radius, rings, least, most, ax::weights{data}) /
         ax::histogram(radius, rings, least, most);
}

AXLE_KERNEL auto azimint_naive(in<double> data, in<double> radius, index_t rings) {
  const auto edges = (ax::max(radius) * ax::iota(rings + 1) / rings)(all, newaxis);
  const auto is_inside = edges(head) <= radius && radius < edges(tail);
  return ax::sum(ax::where(is_inside, data, 0), axis<1>) / ax::count(is_inside, axis<1>);
}

AXLE_KERNEL auto compute(in<long, 2> x, in<long, 2> y, long a, long b, long c) {
  return ax::clamp(x, 2, 10) * a + y * b + c;
}

AXLE_KERNEL auto go_fast(in<double, 2> a) { return a + ax::sum(ax::tanh(ax::diagonal(a))); }

/// CRC-16/X-25, with its bytes swapped.
AXLE_KERNEL int crc16(in<std::uint8_t> data) {
  auto take = [](int crc, int byte) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit)
      crc = crc & 1 ? crc >> 1 ^ 0x8408 : crc >> 1;
    return crc;
  };
  const int crc = ax::sweep(take, 0xffff, data)(-1) ^ 0xffff;
  return (crc << 8 | crc >> 8) & 0xffff;
}

namespace {

struct orbit {
  complex z;
  int steps; // until it has left the circle of radius 2
};

auto orbits(in<double> x, in<double> y, int most) {
  auto follow = [=](double re, double im) {
    orbit o{};
    for (; o.steps < most && std::norm(o.z) < 4; ++o.steps)
      o.z = o.z * o.z + complex(re, im);
    return o;
  };
  return ax::map(follow, x, y(all, newaxis));
}

} // namespace

/// Where each orbit has got to, and the last step that it began inside, or 0 if it stayed there.
AXLE_KERNEL auto mandelbrot1(in<double> x, in<double> y, int most) {
  const auto ends = orbits(x, y, most);
  const auto steps = ax::map(&orbit::steps, ends);
  return std::pair(ax::map(&orbit::z, ends), ax::where(steps < most, steps - 1, 0));
}

/// Where and when each orbit has left, or zeros.
AXLE_KERNEL auto mandelbrot2(in<double> x, in<double> y, int most) {
  const auto ends = orbits(x, y, most);
  const auto z = ax::map(&orbit::z, ends);
  const auto has_left = ax::norm(z) >= 4;
  return std::pair(ax::where(has_left, z, complex()),
                   ax::where(has_left, ax::map(&orbit::steps, ends), 0));
}

/// Leapfrog steps under gravity, with the kinetic and the potential energy after each.
AXLE_KERNEL void nbody(double dt, double softening, in<double> mass, inout<double, 2> position,
                       inout<double, 2> velocity, out<double> kinetic, out<double> potential) {
  ax::require(position.extent(1) == 3);
  const auto masses = mass(all, newaxis);
  auto pull = [&] {
    const auto gaps = position - position(all, newaxis);
    const auto near = ax::rsqrt(ax::sum(gaps * gaps, axis<2>, keepdims) + softening * softening);
    return ax::sum(gaps * (near * near * near * masses), axis<1>);
  };
  velocity -= ax::mean(masses * velocity, axis<0>) / ax::mean(mass);
  expr<double, 2> acceleration = pull();
  for (index_t step = 0; step < kinetic.size(); ++step) {
    velocity += acceleration * dt / 2;
    position += velocity * dt;
    acceleration = pull();
    velocity += acceleration * dt / 2;
    const auto squares = ax::sum(ax::square(position - position(all, newaxis)), axis<2>);
    kinetic(step) = ax::sum(masses * velocity * velocity) / 2;
    potential(step) = -ax::sum(ax::where(squares > 0, masses * mass * ax::rsqrt(squares), 0)) / 2;
  }
}

/// `green` is by momentum, energy and atom, `coupling` by atom, neighbour and direction, and
/// `phonons` by momentum, frequency, atom, neighbour and two directions.
AXLE_KERNEL void scattering_self_energies(in<int, 2> neighbours, in<complex, 5> coupling,
                                          in<complex, 5> green, in<complex, 6> phonons,
                                          inout<complex, 5> sigma) {
  const auto modes = ax::sum(phonons, axis<0>);
  for (index_t b = 0; b < coupling.extent(1); ++b)
    for (index_t i = 0; i < coupling.extent(2); ++i) {
      const auto scattered =
          ax::matmul(ax::take(green, neighbours(all, b), axis<2>), coupling(all, b, i));
      for (index_t w = 0; w < modes.extent(0); ++w) {
        const auto weighted =
            ax::sum(coupling(all, b) * modes(w, all, b, i)(all, all, newaxis, newaxis), axis<1>);
        sigma(all, slice{w}) += ax::matmul(scattered(all, slice{0, green.extent(1) - w}), weighted);
      }
    }
}

/// The matrix is in compressed rows.
AXLE_KERNEL auto spmv(in<int> starts, in<int> columns, in<double> values, in<double> x) {
  const index_t rows = starts.size() - 1;
  return ax::bincount(ax::repeat(ax::iota(rows), ax::diff(starts)), rows,
                      ax::weights{values * x[columns]});
}

/// The length is a power of the radix.
AXLE_KERNEL expr<complex> stockham_fft(in<complex> x) {
  constexpr index_t radix = 4;
  auto roots = [](index_t rows, index_t columns, index_t order) {
    return ax::polar(1.0, -2 * std::numbers::pi / double(order) *
                              ax::outer(ax::iota(rows), ax::iota(columns)));
  };
  expr<complex> y = x;
  for (index_t done = 1; done < x.size(); done *= radix) {
    const auto parts = ax::permute<1, 0, 2>(ax::reshape(y, done, radix, -1));
    const auto turned = parts * roots(radix, done, radix * done)(all, all, newaxis);
    y = ax::reshape(ax::matmul(roots(radix, radix, radix), ax::reshape(turned, radix, -1)),
                    x.size());
  }
  return y;
}
