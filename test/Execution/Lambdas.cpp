// Lambdas as kernels: their parameters, and that each launch finds its own code.
// RUN: %on-every-device execution-lambdas
// DEFINE: %{others} = %S/Check.cpp %S/Inputs/OtherLambdas.cpp
// RUN: %axlec --host-compiler=g++ --arch=sm_90 -Wall -Wextra -Werror %s %{others} -o %t
// RUN: %on-cpu %t

#include "Check.h"
#include "Inputs/OtherLambdas.h"

#include <array>
#include <complex>

using ax::axis;
using floats = std::vector<float>;

struct affine {
  float scale, shift;
};

namespace {

const floats one_two_three{1, 2, 3};

TEST(a_computation_in_one_line) {
  const ax::array<float> a(one_two_three), b(floats{4, 5, 6});
  expect_same(ax::launch([](auto x, auto y) { return sum(x * y); }, a, b), 32.f);
  expect_same(ax::launch([](auto x, auto y) { return sum(x + y); }, a, b), 21.f);
  expect_elements(ax::launch([](const auto &x, auto k) { return x * k; }, a, 2.f), {2, 4, 6});
  expect_same(ax::launch([] { return ax::sum(ax::iota(5)); }), index_t{10});
  expect_same(ax::launch([](auto... xs) { return (ax::max(xs) + ...); }, a, b, one_two_three),
              12.f);

  const auto [top, rest] = ax::launch([](auto x) { return std::pair(ax::max(x), x - 1); }, flip(b));
  expect_same(top, 6.f);
  expect_elements(rest, {5, 4, 3});
}

TEST(parameters_that_are_written) {
  ax::array<float> y(3);
  floats on_host(3);
  ax::launch([](auto x, ax::out<float> to) { to = x + 1; }, one_two_three, y);
  ax::launch([](ax::inout<float> to, auto x, float by) { to += x * by; }, y, one_two_three, 2);
  ax::launch([](ax::in<float> x, ax::out<float> to) { to = x; }, y, on_host);
  expect(on_host == floats{4, 7, 10});
  ax::launch([]<class T>(ax::inout<T> a, ax::out<T> b, T by) { b = a, a *= by; }, y, on_host, .5f);
  expect_elements(y, {2, 3.5, 5});

  ax::array<int, 2> grid(2, 3);
  ax::launch([](ax::out<int, 2> to, auto n) { to = ax::cast<int>(ax::iota(n)); }, grid, 3);
  expect_elements(ax::launch([](auto m) { return ax::sum(m, axis<0>); }, grid), {0, 2, 4});
}

TEST(values_of_other_types) {
  const ax::array<float> a(one_two_three);
  expect_elements(ax::launch([](auto x, auto f) { return x * f.scale + f.shift; }, a, affine{2, 1}),
                  {3, 5, 7});
  const std::array<float, 2> ends{1, 10};
  expect_same(ax::launch([](auto x, std::array<float, 2> e) { return sum(x) * e[1]; }, a, ends),
              60.f);
  expect_same(ax::launch([](auto x, auto e) { return sum(x) * e(0); }, a, ends), 6.f);
  expect_same(ax::launch([](ax::expr<float> x) { return ax::min(x); }, a), 1.f);
}

TEST(on_a_stream_and_in_a_graph) {
  ax::array<float> y(one_two_three);
  const ax::stream s;
  const ax::graph twice = s.capture([&] { s.launch([](ax::inout<float> x) { x *= 2; }, y); });
  s.launch(twice);
  s.launch(twice);
  expect_same(s.launch([](auto x) { return sum(x); }, y), 24.f);
}

TEST(a_named_lambda_at_several_places) {
  const auto total = [](auto x) { return sum(x); };
  const auto top = [](auto x) { return max(x); };
  expect_same(ax::launch(total, one_two_three), 6.f);
  expect_same(ax::launch(top, one_two_three), 3.f);
  expect_same(ax::launch(total, floats{5}) + ax::launch(total, floats{1}), 6.f);
  expect_same(ax::launch(total, std::vector<double>{1, 1}), 2.0);
}

template <class T> T total_of(const std::vector<T> &x) {
  return ax::launch([](auto v) { return T(sum(v)); }, x);
}

enum class sign : std::int8_t { plus, minus };

template <class Via, std::size_t K, auto Shift, sign S, class... More> float mixed() {
  return ax::launch(
      [](auto x) {
        return float(sum(ax::cast<Via>(x / 2))) * (S == sign::plus ? 1 : -1) * K + Shift +
               (0 + ... + sizeof(More));
      },
      one_two_three);
}

template <int A> struct outer {
  template <int B> static float both() {
    return ax::launch([](auto x) { return sum(x) * A + B; }, one_two_three);
  }
  float apart() const;
};
template <int A> float outer<A>::apart() const {
  return ax::launch([](auto x) { return max(x) * A; }, one_two_three);
}

TEST(each_instance_of_a_template_has_its_own) {
  expect_same(total_of(floats{1, 2}), 3.f);
  expect_same(total_of(std::vector<int>{4, 5}), 9);
  expect_same(mixed<float, 1, 0, sign::plus>(), 3.f);
  expect_same(mixed<int, 1, 0, sign::plus>(), 2.f);
  expect_same(mixed<float, 11, 0, sign::plus>(), 33.f);
  expect_same(mixed<float, 1, 7U, sign::plus>(), 10.f);
  expect_same(mixed<float, 1, 0, sign::minus>(), -3.f);
  expect_same(mixed<float, 1, 0, sign::plus, char, std::complex<float>>(), 12.f);
  expect_same(outer<1>::both<2>(), 8.f);
  expect_same(outer<2>::both<1>(), 13.f);
  expect_same(outer<1>::both<1>(), 7.f);
  expect_same(outer<1>().apart() + outer<5>().apart(), 18.f);

  const auto of_any = [](const auto &x) { return ax::launch([](auto v) { return min(v); }, x); };
  expect_same(of_any(one_two_three) + of_any(ax::array<float>(floats{7})), 8.f);
}

TEST(two_files_share_a_header) {
  expect_same(scaled_total<2>(one_two_three), 12.f);
  expect_same(scaled_total<3>(one_two_three), 18.f);
  expect_same(range_of(one_two_three), 2.f);
  expect(from_the_other_file(one_two_three) == floats{18, 24, 2});
}

const float before_main = ax::launch([](auto x) { return prod(x); }, floats{2, 3});

TEST(before_main) { expect_same(before_main, 6.f); }

TEST(an_error_names_the_line) {
  const auto [add, line] = std::pair([](auto x, auto y) { return x + y; }, __LINE__);
  const std::string message =
      expect_error(ax::errc::shape, [add = add] { ax::launch(add, floats(2), floats(3)); });
  expect(message.starts_with("kernel 'lambda' ("));
  expect(message.find("Lambdas.cpp:" + show(line) + "): shapes") != message.npos);
}

} // namespace
