#include "../Constants.h"
#include "Problems.h"
#include "Reference.h"

namespace {

struct numbered_line : line {
  index_t number;
};

/// Lines along `axis`, from the first to the last. A reference reads a whole line, so long ones
/// are few.
std::vector<numbered_line> some_lines(shape matrix, int axis) {
  const index_t length = axis == 0 ? matrix.rows : matrix.columns, all = matrix.size() / length;
  const index_t count = std::min(all, std::clamp<index_t>((1 << 22) / length, 2, 16));
  std::vector<numbered_line> lines;
  for (index_t k = 0; k < count; ++k) {
    const index_t number = (all - 1) * k / std::max<index_t>(count - 1, 1);
    lines.push_back(
        {axis == 0 ? line{number, matrix.columns, length} : line{number * length, 1, length},
         number});
  }
  return lines;
}

/// Each line is read back in runs of this length.
constexpr index_t short_run = 512;

/// A problem whose first input is the matrix `xs`.
problem on_matrix(shape matrix) {
  problem made(matrix);
  made.add_input(xs, matrix.size());
  return made;
}

/// All that `expect` gives for some lines.
template <class Expect> samples sample_lines(shape matrix, int axis, Expect expect) {
  samples all;
  for (const numbered_line &along : some_lines(matrix, axis))
    std::ranges::move(expect(along), std::back_inserter(all));
  return all;
}

/// The sum of `f(x)` over a line of `xs`.
template <class F> double total_of(line along, F f) {
  return fold(0, along.length, [&](index_t i) { return f(double{xs(along.at(i))}); });
}

} // namespace

namespace problems {

problem stencil(shape matrix) {
  const index_t width = matrix.columns, inner = width - 2, size = (matrix.rows - 2) * inner;
  const auto average = [&](index_t i) {
    const index_t centre = (i / inner + 1) * width + i % inner + 1;
    return (double{xs(centre - width)} + xs(centre + width) + xs(centre - 1) + xs(centre + 1)) / 4;
  };
  problem made = on_matrix(matrix);
  made.add_output(size, sample_map(size, {1e-6}, average));
  return made;
}

problem transpose(shape square) {
  const auto total = [side = square.rows](index_t i) {
    return xs(i) + ys(i % side * side + i / side);
  };
  problem made = on_matrix(square);
  made.add_input(ys, square.size());
  made.add_output(square.size(), sample_map(square.size(), {}, total));
  return made;
}

problem sum_along(shape matrix, int axis) {
  const auto expect = [](const numbered_line &along) {
    const double total = total_of(along, [](double x) { return x; });
    return samples{{along.number, 1, {total}, sum_tolerance(along.length)}};
  };
  problem made = on_matrix(matrix);
  made.add_output(axis == 0 ? matrix.columns : matrix.rows, sample_lines(matrix, axis, expect));
  return made;
}

problem cumsum_along(shape matrix, int axis) {
  const auto expect = [](line along) {
    return sample_scan(along, {sum_tolerance(along.length), 0, short_run},
                       [&](index_t i) { return double{xs(along.at(i))}; });
  };
  problem made = on_matrix(matrix);
  made.add_output(matrix.size(), sample_lines(matrix, axis, expect));
  return made;
}

problem softmax(shape matrix) {
  const auto expect = [](line row) {
    const double total = total_of(row, [](double x) { return std::exp(x); });
    return sample_line(row, {0, 2e-5, short_run},
                       [&](index_t i) { return std::exp(double{xs(row.at(i))}) / total; });
  };
  problem made = on_matrix(matrix);
  made.add_output(matrix.size(), sample_lines(matrix, 1, expect));
  return made;
}

problem layernorm(shape matrix) {
  const auto expect = [](line row) {
    const auto count = static_cast<double>(row.length);
    const double mean = total_of(row, [](double x) { return x; }) / count;
    const double variance =
        total_of(row, [&](double x) { return (x - mean) * (x - mean); }) / count;
    const double deviation = std::sqrt(variance + constants::epsilon);
    return sample_line(row, {1e-5, 0, short_run}, [&](index_t i) {
      return (xs(row.at(i)) - mean) / deviation * fractions(i) + ys(i);
    });
  };
  problem made = on_matrix(matrix);
  made.add_input(fractions, matrix.columns);
  made.add_input(ys, matrix.columns);
  made.add_output(matrix.size(), sample_lines(matrix, 1, expect));
  return made;
}

problem allpairs(shape points) {
  static constexpr noise zs{4, -1, 1};
  const index_t n = points.size();
  const auto potential = [n](index_t i) {
    return fold(0, n, [i](index_t j) {
      const double dx = xs(i) - xs(j), dy = ys(i) - ys(j), dz = zs(i) - zs(j);
      return fractions(j) / std::sqrt(dx * dx + dy * dy + dz * dz + constants::softening);
    });
  };
  problem made(points);
  for (const noise source : {xs, ys, zs, fractions})
    made.add_input(source, n);
  made.add_output(n, sample_map(n, {.relative = 2e-5, .run = 4}, potential));
  return made;
}

} // namespace problems
