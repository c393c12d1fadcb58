// Copies that rearrange elements, which on a GPU go through the runtime's own kernels.
// RUN: %on-cpu runtime-copies
// RUN: %on-sm90 runtime-copies
// RUN: %on-sm75 runtime-copies
// RUN: %if gpu %{ %on-gpu runtime-copies %}

#include "Check.h"
#include "Simulated.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace {

using bytes = std::vector<unsigned char>;

bytes random_bytes(index_t n) {
  bytes values(n);
  std::ranges::generate(values, [] { return static_cast<unsigned char>(random_bits()); });
  return values;
}

template <int R> struct layout {
  index_t first; // in bytes
  std::array<index_t, R> strides;
};

/// Copies within one buffer, and compares all of its bytes, so gaps and overlap count too.
template <int Size, int R>
void check_copy(const std::array<index_t, R> &extents, const layout<R> &from, const layout<R> &to) {
  using element = std::array<unsigned char, Size>;
  index_t count = 1, room = 0;
  for (index_t extent : extents)
    count *= extent;
  auto offset = [&](const layout<R> &how, index_t i) {
    index_t at = how.first;
    for (int axis = R - 1; axis >= 0; i /= extents[axis--])
      at += i % extents[axis] * how.strides[axis] * Size;
    return at;
  };
  for (index_t i = 0; i < count; ++i)
    room = std::max({room, offset(from, i) + Size, offset(to, i) + Size});

  const bytes before = random_bytes(room);
  bytes want = before;
  for (index_t i = 0; i < count; ++i)
    std::memcpy(&want[offset(to, i)], &before[offset(from, i)], Size);

  auto over = [&]<template <class, int> class View>(unsigned char *buffer, const layout<R> &how) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return View<element, R>(reinterpret_cast<element *>(buffer + how.first), {extents[I]...},
                              {how.strides[I]...});
    }(std::make_index_sequence<R>{});
  };
  auto on_device = [&](auto &buffer, auto &how) {
    return over.template operator()<ax::view>(buffer.data(), how);
  };
  auto on_host = [&](auto &buffer, auto &how) {
    return over.template operator()<ax::host_view>(buffer.data(), how);
  };

  ax::array<unsigned char> within(before), uploaded(before);
  bytes host = before, downloaded = before;
  ax::copy(on_device(within, from), on_host(downloaded, to));
  ax::copy(on_device(within, from), on_device(within, to));
  ax::copy(on_host(host, from), on_device(uploaded, to));
  ax::copy(on_host(host, from), on_host(host, to));
  expect(downloaded == want);
  expect(within.to_vector() == want);
  expect(uploaded.to_vector() == want);
  expect(host == want);
}

template <int Size> void check_matrices() {
  const index_t rows = 37, columns = 70, apart = 4096 * Size;
  const layout<2> dense{apart, {columns, 1}};
  check_copy<Size, 2>({rows, columns}, {0, {1, rows}}, dense);
  check_copy<Size, 2>({rows, columns}, {(rows * columns - 1) * Size, {-columns, -1}}, dense);
  check_copy<Size, 2>({rows, columns}, {0, {0, 1}}, dense);
  check_copy<Size, 2>({rows, columns}, {0, {1, 0}}, dense);
  check_copy<Size, 2>({rows, columns}, {0, {0, 0}}, dense);
  check_copy<Size, 2>({rows, 64}, {0, {80, 1}}, {apart, {96, 1}});
  check_copy<Size, 2>({rows, columns}, {1, {columns, 1}}, {apart, {2, 2 * rows}});
}

} // namespace

TEST(transposes_flips_and_repeats) {
  check_matrices<1>();
  check_matrices<2>();
  check_matrices<4>();
  check_matrices<8>();
  check_matrices<16>();
}

TEST(odd_element_sizes) {
  check_matrices<3>();
  check_matrices<12>();
  check_matrices<48>();
}

TEST(rank_six) {
  const std::array<index_t, 6> extents{3, 4, 2, 3, 2, 5};
  const layout<6> reversed{0, {1, 3, 12, 24, 72, 144}}, dense{16384, {240, 60, 30, 10, 5, 1}};
  check_copy<4, 6>(extents, reversed, dense);
  // The words of an element make a seventh axis.
  check_copy<3, 6>(extents, reversed, dense);
  check_copy<12, 6>(extents, dense, reversed);
}

TEST(overlap) {
  check_copy<4, 2>({50, 50}, {0, {1, 50}}, {0, {50, 1}});
  check_copy<4, 1>({1000}, {3996, {-1}}, {0, {1}});
  check_copy<4, 1>({1000}, {0, {1}}, {4, {1}});
  check_copy<4, 1>({1000}, {0, {3}}, {8, {2}});
  check_copy<4, 2>({100, 7}, {0, {1, 1}}, {0, {7, 1}});
  check_copy<3, 2>({100, 7}, {30, {0, 2}}, {0, {7, 1}});
}

TEST(stays_on_the_device) {
  if (!is_simulated())
    skip("it needs the simulated device");
  auto calls = SIMULATOR(axleSimCallCount);
  ax::array<float, 2> a(100, 60), b(60, 100);
  const auto waits = calls("cuStreamSynchronize"), launches = calls("cuLaunchKernel");
  ax::copy(ax::transpose(a), b);
  expect(calls("cuStreamSynchronize") == waits);
  expect(calls("cuLaunchKernel") == launches + 1);
}
