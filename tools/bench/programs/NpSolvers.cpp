// NPBench's factorisations and dynamic programs, whose loops move slices.
#include "Names.h"

using ax::matmul;

/// The factor replaces the lower triangle.
AXLE_KERNEL void cholesky(inout<double, 2> a) {
  for (index_t j = 0; j < a.extent(0); ++j) {
    const slice done{0, j}, rest{j};
    const auto column = a(rest, j) - matmul(a(rest, done), a(j, done));
    a(rest, j) = column / ax::sqrt(column(0));
  }
}

/// Without pivots. The lower factor's diagonal of ones is left out.
AXLE_KERNEL void lu(inout<double, 2> a) {
  for (index_t k = 0; k < a.extent(0); ++k) {
    const slice rest{k + 1};
    a(rest, k) /= a(k, k);
    a(rest, rest) -= ax::outer(a(rest, k), a(k, rest));
  }
}

AXLE_KERNEL auto ludcmp(inout<double, 2> a, in<double> b) {
  lu(a);
  const index_t n = b.size();
  const auto y = ax::local<double>(n), x = ax::local<double>(n);
  for (index_t i = 0; i < n; ++i)
    y(i) = b(i) - ax::dot(a(i, slice{0, i}), y(slice{0, i}));
  for (index_t i = n - 1; i >= 0; --i)
    x(i) = (y(i) - ax::dot(a(i, slice{i + 1}), x(slice{i + 1}))) / a(i, i);
  return std::pair<expr<double>, expr<double>>(x, y);
}

AXLE_KERNEL void trisolv(in<double, 2> lower, in<double> b, out<double> solution) {
  const auto x = ax::local<double>(b.size());
  for (index_t i = 0; i < b.size(); ++i)
    x(i) = (b(i) - ax::dot(lower(i, slice{0, i}), x(slice{0, i}))) / lower(i, i);
  solution = x;
}

/// `q` starts as the matrix, and `r` as zeros.
AXLE_KERNEL void gramschmidt(inout<double, 2> q, inout<double, 2> r) {
  for (index_t k = 0; k < q.extent(1); ++k) {
    const slice rest{k + 1};
    const double length = ax::sqrt(ax::dot(q(all, k), q(all, k)));
    r(k, k) = length;
    q(all, k) /= length;
    r(k, rest) = matmul(q(all, k), q(all, rest));
    q(all, rest) -= ax::outer(q(all, k), r(k, rest));
  }
}

/// Solves the Yule-Walker equations of the correlations `r`.
AXLE_KERNEL expr<double> durbin(in<double> r) {
  const auto y = ax::local<double>(r.size());
  double alpha = -r(0), beta = 1;
  y(0) = alpha;
  for (index_t k = 1; k < r.size(); ++k) {
    const slice known{0, k};
    beta *= 1 - alpha * alpha;
    alpha = -(r(k) + ax::dot(ax::flip(r(known)), y(known))) / beta;
    y(known) += alpha * ax::flip(y(known));
    y(k) = alpha;
  }
  return y;
}

AXLE_KERNEL void floyd_warshall(inout<int, 2> paths) {
  for (index_t k = 0; k < paths.extent(0); ++k)
    paths = ax::minimum(paths, paths(all, k, newaxis) + paths(k));
}

/// The most pairs that each stretch of an RNA can fold into. A stretch's parts lie along diagonals
/// of the usual table, so this keeps it by span and start, and again by span and end.
AXLE_KERNEL expr<int, 2> nussinov(in<int> bases) {
  const index_t n = bases.size();
  const auto from = ax::local<int, 2>(n, n), to = ax::local<int, 2>(n, n);
  for (index_t span = 2; span < n; ++span) {
    const slice shorter{0, span}, starts{0, n - span}, ends{span};
    const auto paired = from(span - 2, slice{1, n - span + 1}) + (bases(starts) + bases(ends) == 3);
    const auto parted =
        ax::max(from(shorter, starts) + ax::flip(to(shorter, ends), axis<0>), axis<0>);
    const auto best = ax::maximum(paired, parted);
    from(span, starts) = best;
    to(span, ends) = best;
  }
  return from;
}
