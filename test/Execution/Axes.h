// What the tests of arrays with several axes share.
#pragma once

#include "Check.h"

#include <algorithm>
#include <functional>

using ax::axis, ax::keepdims, ax::newaxis, ax::slice;

struct shape {
  index_t rows, columns;
};

/// Lines from very short to very long, lying each way.
inline std::vector<shape> shapes() {
  // That variant gives each line a large block, and takes the long lines also when it is not
  // forced.
  if (const char *forced = std::getenv("AXLE_VARIANT"); forced && std::string(forced) == "long")
    return {{1, 1}, {200, 1}, {2, 150}, {60, 5}, {33, 32}, {3, 1000}};
  std::vector<shape> all;
  for (index_t length : {1, 2, 5, 32, 100, 1000, 4096, 70000}) {
    const index_t lines = std::max<index_t>(10000 / length, 1) + 1;
    all.insert(all.end(), {{lines, length}, {length, lines}});
  }
  all.insert(all.end(), {{1, 1}, {1, 70000}, {70000, 1}});
  return all;
}

/// Row-major host elements.
template <class T> struct matrix {
  host<T> elements;
  index_t rows, columns;

  T &operator()(index_t i, index_t j) { return elements[i * columns + j]; }
  const T &operator()(index_t i, index_t j) const { return elements[i * columns + j]; }
  ax::host_view<T, 2> view() { return {elements.data(), {rows, columns}}; }
};

template <class T> matrix<T> random_matrix(shape s, int low = -9, int high = 9) {
  return {integers<T>(s.rows * s.columns, low, high), s.rows, s.columns};
}

template <class T> ax::array<T, 2> upload(const matrix<T> &from) {
  return ax::array<T, 2>(from.elements, from.rows, from.columns);
}

template <class T> matrix<T> download(const ax::array<T, 2> &from) {
  matrix<T> to{host<T>(from.size()), from.extent(0), from.extent(1)};
  ax::copy(from, to.view());
  return to;
}

/// Calls `want(i, j)` in row-major order, so it may keep running totals.
template <class T, class F>
void expect_matrix(const matrix<T> &got, shape s, F want, place at = place::current()) {
  expect_same(got.rows, s.rows, at);
  expect_same(got.columns, s.columns, at);
  expect_each(
      got.elements, s.rows * s.columns,
      [&](index_t k) { return want(k / s.columns, k % s.columns); }, at);
}

template <class T, class F>
void expect_matrix(const ax::array<T, 2> &got, shape s, F want, place at = place::current()) {
  expect_matrix(download(got), s, want, at);
}

/// The left fold of `element(0)` to `element(n - 1)`.
template <class A, class F, class Op = std::plus<>>
A fold(index_t n, A total, F element, Op op = {}) {
  for (index_t k = 0; k < n; ++k)
    total = op(total, element(k));
  return total;
}
