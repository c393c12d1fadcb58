// NPBench's kernels on grids.
#include "Names.h"

using grid = expr<double, 2>;

AXLE_KERNEL void jacobi_1d(int steps, inout<double> a, inout<double> b) {
  auto smooth = [](expr<double> x) { return (x(before) + x(inner) + x(after)) / 3; };
  for (int step = 0; step < steps; ++step) {
    b(inner) = smooth(a);
    a(inner) = smooth(b);
  }
}

AXLE_KERNEL void jacobi_2d(int steps, inout<double, 2> a, inout<double, 2> b) {
  auto smooth = [](grid x) {
    return 0.2 * (x(inner, inner) + x(inner, before) + x(inner, after) + x(before, inner) +
                  x(after, inner));
  };
  for (int step = 0; step < steps; ++step) {
    b(inner, inner) = smooth(a);
    a(inner, inner) = smooth(b);
  }
}

AXLE_KERNEL void heat_3d(int steps, inout<double, 3> a, inout<double, 3> b) {
  auto spread = [](expr<double, 3> x) {
    const auto around = x(before, inner, inner) + x(after, inner, inner) + x(inner, before, inner) +
                        x(inner, after, inner) + x(inner, inner, before) + x(inner, inner, after);
    return 0.125 * around + 0.25 * x(inner, inner, inner);
  };
  for (int step = 0; step < steps; ++step) {
    b(inner, inner, inner) = spread(a);
    a(inner, inner, inner) = spread(b);
  }
}

/// Each point takes the new values above it and to its left.
AXLE_KERNEL void seidel_2d(int steps, inout<double, 2> a) {
  auto threes = [](expr<double> row) { return row(before) + row(inner) + row(after); };
  for (int step = 0; step < steps; ++step)
    for (index_t i = 1; i + 1 < a.extent(0); ++i) {
      const auto known = threes(a(i - 1)) + a(i, inner) + a(i, after) + threes(a(i + 1));
      a(i, inner) = ax::recurrence(1.0 / 9, known / 9, double(a(i, 0)));
    }
}

AXLE_KERNEL void fdtd_2d(in<double> source, inout<double, 2> ex, inout<double, 2> ey,
                         inout<double, 2> hz) {
  for (index_t step = 0; step < source.size(); ++step) {
    ey(0) = source(step);
    ey(tail) -= 0.5 * ax::diff(hz, axis<0>);
    ex(all, tail) -= 0.5 * ax::diff(hz, axis<1>);
    hz(head, head) -= 0.7 * (ax::diff(ex(head), axis<1>) + ax::diff(ey(all, head), axis<0>));
  }
}

AXLE_KERNEL void hdiff(in<double, 3> f, in<double, 3> rate, out<double, 3> next) {
  const slice core{2, -2};
  const auto curve = 4 * f(inner, inner) -
                     (f(after, inner) + f(before, inner) + f(inner, after) + f(inner, before));
  auto limited = [](auto flux, auto slope) { return ax::where(flux * slope > 0, 0, flux); };
  const auto down =
      limited(ax::diff(curve(all, inner), axis<0>), ax::diff(f(inner, core), axis<0>));
  const auto across = limited(ax::diff(curve(inner), axis<1>), ax::diff(f(core, inner), axis<1>));
  next = f(core, core) - rate * (ax::diff(down, axis<0>) + ax::diff(across, axis<1>));
}

/// Each unknown is `gain` times the next plus `offset`.
struct eliminated {
  double gain, offset;
};

/// Solves tridiagonal systems along an axis, with `ends` as the unknowns just past both ends.
template <int Along>
auto tridiagonal(auto below, auto middle, auto above, auto right, double ends) {
  auto eliminate = [](eliminated last, double a, double b, double c, double d) {
    const double pivot = a * last.gain + b;
    return eliminated{-c / pivot, (d - a * last.offset) / pivot};
  };
  const auto rows =
      ax::flip(ax::sweep(eliminate, eliminated{0, ends}, below, middle, above, right, axis<Along>),
               axis<Along>);
  auto substitute = [](double next, eliminated row) { return row.gain * next + row.offset; };
  return ax::flip(ax::sweep(substitute, ends, rows, axis<Along>), axis<Along>);
}

/// Implicit down the columns and explicit along the rows, and then the other way round.
AXLE_KERNEL void adi(int steps, double down, double across, inout<double, 2> u) {
  auto half_step = [](grid x, double implicit, double other) {
    const auto right = (1 - other) * x(all, inner) + other / 2 * (x(all, before) + x(all, after));
    const auto solved = tridiagonal<0>(-implicit / 2, 1 + implicit, -implicit / 2, right, 1);
    return ax::transpose(ax::pad(solved, 1, 1, 1.0, axis<0>));
  };
  for (int step = 0; step < steps; ++step)
    u(inner) = half_step(half_step(u(inner), down, across), across, down);
}

/// Vertical advection, half implicit, of `stage` by the wind on the levels' lower faces.
AXLE_KERNEL void vadv(double rate, in<double, 3> stage, in<double, 3> wind, in<double, 3> position,
                      in<double, 3> tendency, inout<double, 3> stage_tendency) {
  const auto faces = 0.125 * (wind(head) + wind(tail))(all, all, tail);
  const auto below = -ax::pad(faces, 1, 0, axis<2>), above = ax::pad(faces, 0, 1, axis<2>);
  const auto padded = ax::pad(stage, 1, 1, ax::edge, axis<2>);
  const auto right = rate * position + tendency + stage_tendency -
                     below * (padded(all, all, before) - stage) -
                     above * (padded(all, all, after) - stage);
  stage_tendency = rate * (tridiagonal<2>(below, rate - below - above, above, right, 0) - position);
}

/// The last two outputs of a filter, and its last two inputs.
struct history {
  double y1, y2, x1, x2;
};

/// Deriche's recursive filter: a causal part and its mirror, along each axis in turn.
AXLE_KERNEL auto deriche(double alpha, in<double, 2> image) {
  const double e = std::exp(-alpha), k = (1 - e) * (1 - e) / (1 + alpha * e - 1 / (e * e));
  const double b1 = std::exp2(-alpha), b2 = -e * e;
  auto forwards = [=](history h, double x) {
    return history{k * x + k * e * (alpha - 1) * h.x1 + b1 * h.y1 + b2 * h.y2, h.y1, x, h.x1};
  };
  auto backwards = [=](history h, double x) {
    return history{k * e * (alpha + 1) * h.x1 - k * e * e * h.x2 + b1 * h.y1 + b2 * h.y2, h.y1, x,
                   h.x1};
  };
  auto filter = [&](grid x, auto along) {
    return ax::map(&history::y1, ax::sweep(forwards, history{}, x, along)) +
           ax::flip(
               ax::map(&history::y1, ax::sweep(backwards, history{}, ax::flip(x, along), along)),
               along);
  };
  return filter(filter(image, axis<1>), axis<0>);
}
