// Arguments that are unaligned, strided, reversed, overlapping or wrong.
// RUN: %on-every-device execution-arguments

#include "Check.h"

#include <algorithm>
#include <array>
#include <thread>

using ax::slice;
using std::int64_t;

namespace {

struct layout {
  index_t offset, stride;
};

/// Elements laid out in a buffer whose other elements must stay as they are.
template <class T> class laid_out {
public:
  laid_out(const host<T> &values, layout how)
      : n_(values.size()), offset_(how.offset), stride_(how.stride),
        first_(how.offset + (stride_ < 0 ? -stride_ * std::max<index_t>(n_ - 1, 0) : 0)),
        buffer_(upload(spread([&](index_t i) { return values[i]; }))) {}

  ax::view<T> view() { return {buffer_.data() + first_, {n_}, {stride_}}; }

  template <class F> void expect_only(F want, place at = place::current()) const {
    expect_elements(buffer_, spread(want), at);
  }

private:
  template <class F> host<T> spread(F element) const {
    auto all = generate(offset_ + n_ * std::abs(stride_) + 16, [](index_t) { return T{77}; });
    for (index_t i = 0; i < n_; ++i)
      all[first_ + i * stride_] = static_cast<T>(element(i));
    return all;
  }

  index_t n_, offset_, stride_, first_;
  ax::array<T> buffer_;
};

// Of the input and of the output.
constexpr std::array<layout, 2> layouts[] = {
    {{{0, 1}, {0, 1}}},  {{{1, 1}, {1, 1}}},   {{{3, 1}, {0, 1}}}, {{{0, 1}, {1, 1}}},
    {{{0, -1}, {0, 1}}}, {{{1, -1}, {2, -1}}}, {{{0, 3}, {1, -2}}}};

} // namespace

template <class T> AXLE_KERNEL void axpy(ax::in<T> x, ax::inout<T> y) { y = 3 * x + y; }
template <class T> AXLE_KERNEL auto total(ax::in<T> x) { return ax::sum(x); }
template <class T, class U> AXLE_KERNEL void running(ax::in<T> x, ax::out<U> y) {
  y = ax::cumsum(x);
}

template <class T> void check_layouts() {
  for (index_t n : some_sizes()) {
    for (auto [from, to] : layouts) {
      auto a = integers<T>(n, 0, 9), b = integers<T>(n, 0, 9);
      laid_out<T> x(a, from), y(b, to);
      ax::launch<axpy<T>>(x.view(), y.view());
      y.expect_only([&](index_t i) { return 3 * a[i] + b[i]; });

      int64_t sum = 0;
      ax::launch<running<T, T>>(x.view(), y.view());
      y.expect_only([&](index_t i) { return sum += static_cast<int64_t>(a[i]); });
      expect_same(static_cast<int64_t>(ax::launch<total<T>>(x.view())), sum);
    }
  }
}

TEST(layouts_of_1_byte) { check_layouts<std::uint8_t>(); }
TEST(layouts_of_2_bytes) { check_layouts<std::int16_t>(); }
TEST(layouts_of_4_bytes) { check_layouts<float>(); }
TEST(layouts_of_8_bytes) { check_layouts<double>(); }

TEST(a_wider_output_starts_one_element_in) {
  auto y = upload(host<int64_t>{-1, -1, -1});
  ax::launch<running<int, int64_t>>(host<int>{1, 2}, y(slice{.start = 1}));
  expect_elements(y, {-1, 1, 3});
  for (index_t n : some_sizes()) {
    auto x = integers<int>(n, INT32_MAX - 9, INT32_MAX);
    laid_out<int64_t> wide(host<int64_t>(n), {1, 1});
    ax::launch<running<int, int64_t>>(x, wide.view());
    int64_t sum = 0;
    wide.expect_only([&](index_t i) { return sum += x[i]; });
  }
}

AXLE_KERNEL auto waves(ax::in<float> x) { return ax::sin(x) + ax::cos(x); }

TEST(library_calls_start_one_element_in) {
  const ax::array<float> zeros(5001);
  expect_each(ax::launch<waves>(zeros(slice{.start = 1})), 5000, [](index_t) { return 1.0f; });
}

TEST(an_input_with_stride_zero) {
  auto two = upload(host<float>{2});
  const ax::view<const float> x(two.data(), {5000u}, {0});
  expect_same(ax::launch<total<float>>(x), 10000.0f);
}

TEST(host_views_keep_their_gaps) {
  host<float> x{1, 2, 3}, y{9, 9, 9, 9, 9};
  ax::launch<running<float, float>>(ax::host_view<float>(x.data() + 2, {3}, {-1}),
                                    ax::host_view<float>(y.data(), {3}, {2}));
  expect_elements(y, {3, 9, 5, 9, 6});
}

AXLE_KERNEL void negate(ax::in<int> x, ax::out<int> y) { y = -x; }
AXLE_KERNEL void two_outputs(ax::in<int> x, ax::out<int> y, ax::out<int> z) {
  y = x + 1;
  z = x + 2;
}

TEST(an_input_is_its_value_at_launch) {
  for (index_t n : some_sizes(2)) {
    auto a = integers<int>(n, 0, 99);
    auto same_array = upload(a), later = upload(a), earlier = upload(a), mirrored = upload(a);
    ax::launch<negate>(same_array, same_array);
    expect_each(same_array, n, [&](index_t i) { return -a[i]; });
    ax::launch<negate>(later(slice{.stop = -1}), later(slice{.start = 1}));
    expect_each(later, n, [&](index_t i) { return i == 0 ? a[0] : -a[i - 1]; });
    ax::launch<negate>(earlier(slice{.start = 1}), earlier(slice{.stop = -1}));
    expect_each(earlier, n, [&](index_t i) { return i == n - 1 ? a[i] : -a[i + 1]; });
    ax::launch<negate>(mirrored(slice{.step = -1}), mirrored);
    expect_each(mirrored, n, [&](index_t i) { return -a[n - 1 - i]; });

    auto y = upload(a), z = upload(a);
    ax::launch<two_outputs>(y, y, z);
    expect_each(y, n, [&](index_t i) { return a[i] + 1; });
    expect_each(z, n, [&](index_t i) { return a[i] + 2; });
  }
}

TEST(a_scan_overlaps_its_input) {
  for (index_t n : some_sizes(2)) {
    auto a = integers<float>(n, 1, 9);
    auto x = upload(a);
    ax::launch<running<float, float>>(x(slice{.stop = -1}), x(slice{.start = 1}));
    float sum = 0;
    expect_each(x, n, [&](index_t i) { return i == 0 ? a[0] : sum += a[i - 1]; });
  }
}

TEST(outputs_may_interleave) {
  auto both = upload(host<int>(6));
  ax::launch<two_outputs>(host<int>{10, 20, 30}, both(slice{.step = 2}),
                          both(slice{.start = 1, .step = 2}));
  expect_elements(both, {11, 12, 21, 22, 31, 32});
}

TEST(outputs_may_not_share_an_element) {
  const host<int> x{1, 2, 3};
  auto y = upload(host<int>(5));
  expect_error(ax::errc::overlap,
               [&] { ax::launch<two_outputs>(x, y(slice{.stop = 3}), y(slice{.start = 2})); });
  expect_error(ax::errc::overlap,
               [&] { ax::launch<negate>(x, ax::view<int>(y.data(), {3}, {0})); });
  expect_elements(y, host<int>(5));
}

TEST(a_shape_error_comes_before_any_store) {
  auto y = upload(host<int>(123)), z = upload(host<int>(45));
  const std::string message =
      expect_error(ax::errc::shape, [&] { ax::launch<two_outputs>(host<int>(123), y, z); });
  for (const char *part : {"123", "45", "arguments.cpp:"})
    expect(message.find(part) != std::string::npos);
  expect_elements(y, host<int>(123));
}

TEST(an_extent_of_one_does_not_stretch) {
  host<int> y(4);
  expect_error(ax::errc::shape, [&] { ax::launch<negate>(host<int>{1}, y); });
}

TEST(a_second_thread_launches) {
  auto x = upload(uniform<float>(20000, 0, 1));
  const float first = ax::launch<total<float>>(x);
  float second = 0;
  std::thread([&] { second = ax::launch<total<float>>(x); }).join();
  expect_same(second, first);
}

TEST(an_array_dies_with_work_pending) {
  const index_t n = 20000;
  auto a = integers<int>(n, 0, 999), b = integers<int>(n, 0, 999);
  ax::stream one, other;
  ax::array<int> y(n), z(n);
  {
    auto x = upload(a);
    one.launch<negate>(x, y);
  }
  ax::array<int> reused(n, ax::uninitialized);
  other.copy(b, reused);
  other.launch<negate>(reused, z);
  other.synchronize();
  one.synchronize();
  expect_each(y, n, [&](index_t i) { return -a[i]; });
  expect_each(z, n, [&](index_t i) { return -b[i]; });
}

// Destroyed after `main` returns, when the driver may be gone.
static ax::array<int> global_array;

TEST(a_global_array_outlives_main) {
  global_array = upload(host<int>{1, 2});
  ax::launch<negate>(global_array, global_array);
  expect_elements(global_array, {-1, -2});
}
