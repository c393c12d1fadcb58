// One kernel of each form that the GPU's variants are tuned on. tune.py builds modules of these.
#include <axle/all.h>

namespace ax = axle;
using ax::axis, ax::keepdims, ax::newaxis, ax::slice;

/// `x`, `turned` and `y` have one shape, and `turned` is column-major. All values lie in [0, 1).
/// `rows` has an element for each row, and `columns` one for each column.
#define FORM(name)                                                                                 \
  AXLE_KERNEL void name(                                                                           \
      [[maybe_unused]] ax::in<float, 2> x, [[maybe_unused]] ax::in<float, 2> turned,               \
      [[maybe_unused]] ax::out<float, 2> y, [[maybe_unused]] ax::inout<float> rows,                \
      [[maybe_unused]] ax::inout<float> columns)

/// A form that suits only the shapes that Tuning.def gives it.
#define TRIAL(name) FORM(name)

constexpr slice all{}, before{0, -2}, inner{1, -1}, after{.start = 2};

static void step_in_three_axes(ax::in<float, 2> x, ax::out<float, 2> y) {
  auto u = ax::reshape(x, x.extent(0) / 512, 512, x.extent(1));
  auto plane = u(before) + u(inner) + u(after), line = plane(all, before) + plane(all, after);
  auto step = line(all, all, before) + line(all, all, after);
  auto rows = ax::reshape(step, step.extent(0) * step.extent(1), step.extent(2));
  y(slice{0, rows.extent(0)}, inner) = rows;
}

template <class T> static void times_own_transpose(ax::in<float, 2> x, ax::out<float, 2> y) {
  y(all, slice{0, x.extent(0)}) = ax::matmul(ax::cast<T>(x), ax::transpose(ax::cast<T>(x)));
}

template <int Axis> static auto softmax_along(ax::in<float, 2> x) {
  auto raised = ax::exp(x - ax::max(x, axis<Axis>, keepdims));
  return raised / ax::sum(raised, axis<Axis>, keepdims);
}

FORM(scale) { y = 2 * x; }
FORM(gelu) { y = 0.5f * x * (1 + ax::tanh(0.8f * (x + 0.04f * x * x * x))); }
FORM(shifted) { y(slice{}, slice{0, -1}) = 2 * x(slice{}, slice{.start = 1}); }
FORM(transpose) { y = turned; }
FORM(gather_rows) { y = x[ax::cast<int>(rows * static_cast<float>(rows.size() - 1))]; }
FORM(both_sums) { rows = ax::sum(x, axis<1>), columns = ax::sum(x, axis<0>); }
FORM(sum) { rows(0) = ax::sum(x); }
FORM(variance) { rows(0) = ax::var(x); }
FORM(scan) { y(0) = ax::cumsum(x(0)); }
FORM(row_sum) { rows = ax::sum(x, axis<1>); }
FORM(row_softmax) { y = softmax_along<1>(x); }
FORM(row_scan) { y = ax::cumsum(x, axis<1>); }
FORM(row_sweep) {
  y = ax::sweep([](float h, float a) { return h * h / 4 + a; }, 0.0f, x, axis<1>);
}
FORM(column_sum) { columns = ax::sum(x, axis<0>); }
FORM(column_softmax) { y = softmax_along<0>(x); }
FORM(column_scan) { y = ax::cumsum(x, axis<0>); }
FORM(matrix_vector) { rows = ax::sum(x * columns, axis<1>); }
FORM(all_pairs) { rows = ax::sum(ax::abs(turned(slice{}, 0, newaxis) - columns), axis<1>); }
FORM(bins) { ax::scatter_add(rows, ax::cast<int>(x * static_cast<float>(rows.size() - 1)), x); }
FORM(laplacian) {
  y(inner, inner) =
      x(before, inner) + x(after, inner) + x(inner, before) + x(inner, after) - 4 * x(inner, inner);
}
FORM(blur) {
  auto down = x(before) + 2 * x(inner) + x(after);
  y(inner, inner) = down(all, before) + 2 * down(all, inner) + down(all, after);
}
TRIAL(shifted_sum) { rows(0) = ax::sum(ax::abs(x(inner, inner) - x(before, inner))); }
TRIAL(row_sort) { y = ax::sort(x); }
TRIAL(row_argsort) { y = ax::cast<float>(ax::argsort(x)); }
TRIAL(row_top) { y(all, slice{0, 8}) = ax::top_k(x, 8).first; }
TRIAL(cube) { step_in_three_axes(x, y); }
TRIAL(edges) { y(0) = x(1), y(-1) = x(-2), y(all, 0) = x(all, 1), y(all, -1) = x(all, -2); }
TRIAL(product) { times_own_transpose<float>(x, y); }
TRIAL(half_product) { times_own_transpose<ax::half>(x, y); }
TRIAL(shallow_product) { times_own_transpose<ax::half>(x(all, slice{x.extent(0)}), y); }
