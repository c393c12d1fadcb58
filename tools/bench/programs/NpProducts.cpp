// NPBench's kernels that are made of matrix products.
#include "Names.h"

using matrix = in<double, 2>;
using ax::matmul, ax::transpose;

AXLE_KERNEL auto atax(matrix a, in<double> x) { return matmul(matmul(a, x), a); }

AXLE_KERNEL auto bicg(matrix a, in<double> p, in<double> r) {
  return std::pair(matmul(r, a), matmul(a, p));
}

AXLE_KERNEL auto gesummv(double alpha, double beta, matrix a, matrix b, in<double> x) {
  return alpha * matmul(a, x) + beta * matmul(b, x);
}

AXLE_KERNEL void mvt(matrix a, in<double> y1, in<double> y2, inout<double> x1, inout<double> x2) {
  x1 += matmul(a, y1);
  x2 += matmul(y2, a);
}

AXLE_KERNEL void gemver(double alpha, double beta, matrix u, matrix v, in<double> y, in<double> z,
                        inout<double, 2> a, inout<double> x, inout<double> w) {
  a += ax::outer(u(0), v(0)) + ax::outer(u(1), v(1));
  x += beta * matmul(y, a) + z;
  w += alpha * matmul(a, x);
}

AXLE_KERNEL void gemm(double alpha, double beta, matrix a, matrix b, inout<double, 2> c) {
  c = alpha * matmul(a, b) + beta * c;
}

AXLE_KERNEL void k2mm(double alpha, double beta, matrix a, matrix b, matrix c, inout<double, 2> d) {
  d = alpha * matmul(matmul(a, b), c) + beta * d;
}

AXLE_KERNEL auto k3mm(matrix a, matrix b, matrix c, matrix d) {
  return matmul(matmul(matmul(a, b), c), d);
}

AXLE_KERNEL void doitgen(matrix c, inout<double, 3> a) { a = matmul(a, c); }

/// Only the lower triangle of `a` counts.
AXLE_KERNEL void symm(double alpha, double beta, matrix a, matrix b, inout<double, 2> c) {
  c = alpha * matmul(ax::tril(a) + transpose(ax::tril(a, -1)), b) + beta * c;
}

AXLE_KERNEL void syrk(double alpha, double beta, matrix a, inout<double, 2> c) {
  c = ax::tril(alpha * matmul(a, transpose(a)) + beta * c) + ax::triu(c, 1);
}

AXLE_KERNEL void syr2k(double alpha, double beta, matrix a, matrix b, inout<double, 2> c) {
  const auto product = matmul(a, transpose(b));
  c = ax::tril(alpha * (product + transpose(product)) + beta * c) + ax::triu(c, 1);
}

/// `a` is lower triangular, with ones on its diagonal.
AXLE_KERNEL void trmm(double alpha, matrix a, inout<double, 2> b) {
  b = alpha * (b + matmul(transpose(ax::tril(a, -1)), b));
}

AXLE_KERNEL auto covariance(matrix samples) {
  const auto centred = samples - ax::mean(samples, axis<0>);
  return matmul(transpose(centred), centred) / (samples.extent(0) - 1);
}

/// With a row for each variable.
AXLE_KERNEL auto covariance2(matrix variables) {
  const auto centred = variables - ax::mean(variables, axis<1>, keepdims);
  return matmul(centred, transpose(centred)) / (variables.extent(1) - 1);
}

AXLE_KERNEL auto correlation(matrix samples) {
  const auto spread = ax::stddev(samples, axis<0>);
  const auto scores = (samples - ax::mean(samples, axis<0>)) / ax::where(spread > 0.1, spread, 1);
  const auto products = matmul(transpose(scores), scores) / samples.extent(0);
  return ax::where(ax::eye<bool>(samples.extent(1)), 1, products);
}
