// What the self-checking programs share. Each is a list of TESTs; Check.cpp has their `main`.
#pragma once

#include <axle/axle.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <source_location>
#include <string>
#include <tuple>
#include <vector>

namespace ax = axle;
using ax::index_t;
using place = std::source_location;

inline constexpr float inf = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

bool register_test(const char *name, void (*body)());
#define TEST(name)                                                                                 \
  static void test_##name();                                                                       \
  [[maybe_unused]] static const bool registered_##name = register_test(#name, test_##name);        \
  static void test_##name()

/// Ends the running test as failed.
[[noreturn]] void fail(const std::string &message, place at);

/// Ends the running test as neither passed nor failed. If all are skipped, the program exits
/// with 77.
[[noreturn]] void skip(const std::string &reason);

/// Sizes from `smallest` up, around the boundaries of vectors, warps and tiles.
std::vector<index_t> sizes(index_t smallest = 0);
/// A shorter list, for tests that vary something else as well.
std::vector<index_t> some_sizes(index_t smallest = 0);

/// Repeats from one run of a test to the next.
std::uint64_t random_bits();

/// Host elements. Unlike std::vector, it is contiguous for bools too.
template <class T> class host {
public:
  explicit host(index_t n) : elements_(new T[n]()), size_(n) {}
  host(std::initializer_list<T> values) : host(static_cast<index_t>(values.size())) {
    for (index_t i = 0; i < size_; ++i)
      elements_[i] = values.begin()[i];
  }

  index_t size() const { return size_; }
  T *data() { return elements_.get(); }
  const T *data() const { return elements_.get(); }
  T *begin() { return data(); }
  const T *begin() const { return data(); }
  T *end() { return data() + size_; }
  const T *end() const { return data() + size_; }
  T &operator[](index_t i) { return elements_[i]; }
  const T &operator[](index_t i) const { return elements_[i]; }

private:
  std::unique_ptr<T[]> elements_;
  index_t size_;
};

template <class F> auto generate(index_t n, F element) {
  host<decltype(element(n))> result(n);
  for (index_t i = 0; i < n; ++i)
    result[i] = element(i);
  return result;
}

/// Whole numbers from `low` to `high`. Small ones keep floating sums exact in any order.
template <class T> host<T> integers(index_t n, std::int64_t low, std::int64_t high) {
  return generate(n, [=](index_t) {
    return static_cast<T>(low + static_cast<std::int64_t>(random_bits() % (high - low + 1)));
  });
}

template <class T> host<T> uniform(index_t n, double low, double high) {
  return generate(n, [=](index_t) {
    return static_cast<T>(low + (high - low) * static_cast<double>(random_bits() >> 11) * 0x1p-53);
  });
}

template <class T> ax::array<T> upload(const host<T> &from) { return ax::array<T>(from); }

template <class T> host<T> download(const ax::array<T> &from) {
  host<T> to(from.size());
  ax::copy(from, to);
  return to;
}

std::string show_bytes(const void *value, std::size_t size);
std::string show_float(double value);

template <class T> std::string show(const T &value) {
  if constexpr (std::is_integral_v<T>)
    return std::to_string(value);
  else if constexpr (std::is_floating_point_v<T>)
    return show_float(value);
  else if constexpr (std::is_same_v<T, std::string>)
    return value;
  else
    return show_bytes(&value, sizeof value);
}

/// Equality, except that NaN is NaN and 0 is not -0.
template <class T> bool same(const T &a, const T &b) {
  if constexpr (std::is_floating_point_v<T>)
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  else if constexpr (std::is_same_v<T, ax::half> || std::is_same_v<T, ax::bfloat16>)
    return same(float(a), float(b));
  else
    return a == b;
}

void expect(bool condition, place at = place::current());

/// The error may be `tolerance` times the larger of 1 and the wanted value's magnitude.
void expect_near(double got, double want, double tolerance, place at = place::current());

/// Both sides must have one type, so each comparison also checks the language's type rules.
template <class T> void expect_same(const T &got, const T &want, place at = place::current()) {
  if (!same(got, want))
    fail("got " + show(got) + ", want " + show(want), at);
}

/// Calls `want(i)` for each i in order, so it may keep a running total.
template <class T, class F>
void expect_each(const host<T> &got, index_t n, F want, place at = place::current()) {
  static_assert(std::is_same_v<T, decltype(want(n))>, "the elements have the wrong type");
  expect_same(got.size(), n, at);
  for (index_t i = 0; i < n; ++i)
    if (const T wanted = want(i); !same(got[i], wanted))
      fail("element " + show(i) + " of " + show(n) + ": got " + show(got[i]) + ", want " +
               show(wanted),
           at);
}

template <class T, class F>
void expect_each(const ax::array<T> &got, index_t n, F want, place at = place::current()) {
  expect_each(download(got), n, want, at);
}

template <class T, class F>
void expect_each_near(const ax::array<T> &got, index_t n, double tolerance, F want,
                      place at = place::current()) {
  const host<T> values = download(got);
  expect_same(values.size(), n, at);
  for (index_t i = 0; i < n; ++i)
    expect_near(static_cast<double>(values[i]), static_cast<double>(want(i)), tolerance, at);
}

template <class T>
void expect_elements(const host<T> &got, const host<std::type_identity_t<T>> &want,
                     place at = place::current()) {
  expect_each(got, want.size(), [&](index_t i) { return want[i]; }, at);
}

template <class T>
void expect_elements(const ax::array<T> &got, const host<std::type_identity_t<T>> &want,
                     place at = place::current()) {
  expect_elements(download(got), want, at);
}

/// Returns the error's message.
template <class F> std::string expect_error(ax::errc code, F action, place at = place::current()) {
  try {
    action();
  } catch (const ax::error &error) {
    if (error.code() != code)
      fail(std::string("the wrong kind of error: ") + error.what(), at);
    return error.what();
  }
  fail("nothing was thrown", at);
}
