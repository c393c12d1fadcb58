// Scalar code that the CPU's back end must run for many lanes at once, and the rules of its
// threads.
// RUN: %on-every-device execution-lanes

#include "Surroundings.h"

#include <axle/all.h>

#include <array>
#include <numeric>

using ax::axis, ax::slice;

namespace {

/// Lanes leave the loops in different rounds and by different ways.
int collatz(int start) {
  int steps = 0;
  for (long n = start; n > 1; ++steps) {
    if (steps == 60)
      return -static_cast<int>(n % 97);
    if (n % 2 != 0) {
      n = 3 * n + 1;
      continue;
    }
    while (n % 4 == 0)
      n /= 4;
    if (n == 10)
      break;
    n -= n / 2;
  }
  return steps;
}

int by_cases(int x) {
  switch (x % 7) {
  case 0:
    return x / (x % 5 + 6);
  case 1:
  case 4:
    x += 3;
    [[fallthrough]];
  case 2:
    return x % 3 == 0 ? 1 : 1000 / (x % 3); // the other lanes would divide by zero
  default:
    return -x;
  }
}

int through_memory(int x) {
  std::array<int, 8> counts{};
  for (int rest = x; rest > 0; rest /= 8)
    ++counts[rest % 8];
  return counts[x % 8] * 10 + counts[3];
}

int by_wide_division(int x) {
  __extension__ using wide = __int128;
  return static_cast<int>(((wide{x} << 80) + 12345) / (wide{x} * 1000003 - 7) % 1009);
}

} // namespace

AXLE_KERNEL auto branchy(ax::in<int> x) {
  return std::tuple{ax::map(collatz, x), ax::map(by_cases, x), ax::map(through_memory, x),
                    ax::map(by_wide_division, x)};
}

TEST(each_lane_takes_its_own_way) {
  for (const index_t n : some_sizes()) {
    const auto x = integers<int>(n, 0, 100000);
    const auto [loops, cases, memory, wide] = ax::launch<branchy>(x);
    expect_each(loops, n, [&](index_t i) { return collatz(x[i]); });
    expect_each(cases, n, [&](index_t i) { return by_cases(x[i]); });
    expect_each(memory, n, [&](index_t i) { return through_memory(x[i]); });
    expect_each(wide, n, [&](index_t i) { return by_wide_division(x[i]); });
  }
}

/// The loop's counter is the same in all lanes, and its end is not.
AXLE_KERNEL auto sums_up_to(ax::in<int> ends, ax::in<int> table) {
  return ax::map(
      [&](int end) {
        int sum = 0;
        for (int k = 0; k < end; ++k)
          sum += table(k) * table(end - 1 - k);
        return sum;
      },
      ends);
}

TEST(idle_lanes_read_no_table) {
  const auto table = integers<int>(40, -9, 9), ends = integers<int>(999, -3, 40);
  expect_each(ax::launch<sums_up_to>(ends, table), ends.size(), [&](index_t i) {
    int sum = 0;
    for (int k = 0; k < ends[i]; ++k)
      sum += table[k] * table[ends[i] - 1 - k];
    return sum;
  });
}

TEST(the_cpu_reports_the_first_bad_index) {
  if (on_gpu())
    skip("a GPU checks a table only with --check-bounds");
  const auto table = integers<int>(40, -9, 9);
  auto ends = integers<int>(300000, 0, 3);
  ends[150001] = 47;
  for (index_t i = 160000; i < ends.size(); ++i)
    ends[i] = 99;
  expect_refusal(ax::errc::index, "index 46 is out of range for extent 40 at ",
                 [&] { ax::launch<sums_up_to>(ends, table); });
}

AXLE_KERNEL auto running_picks(ax::in<int> x, ax::in<int> at) { return ax::cumsum(x[at]); }
AXLE_KERNEL auto sorted_by_table(ax::in<int> at, ax::in<int> x) {
  return ax::sort(at, [&](int a, int b) { return x(a) < x(b); });
}

TEST(a_fault_ends_all_who_wait_for_it) {
  if (on_gpu())
    skip("it is about the CPU's threads");
  const auto x = integers<int>(10, 0, 9);
  auto at = integers<int>(400000, 0, 9);
  at[200000] = 10;
  expect_refusal(ax::errc::index, "index 10", [&] { ax::launch<running_picks>(x, at); });
  expect_refusal(ax::errc::index, "index 10", [&] { ax::launch<sorted_by_table>(at, x); });
}

AXLE_KERNEL auto bessel(ax::in<double> x) { return ax::cyl_bessel_j(1.0, x); }

TEST(the_cpu_throws_what_the_function_throws) {
  if (on_gpu())
    skip("it would trap");
  auto x = uniform<double>(100, 0, 5);
  x[77] = -1;
  bool has_thrown = false;
  try {
    ax::launch<bessel>(x);
  } catch (const std::domain_error &) {
    has_thrown = true;
  }
  expect(has_thrown);
}

template <class T> AXLE_KERNEL auto narrowed(ax::in<T> x, ax::in<float> f, ax::in<double> d) {
  return std::tuple{ax::cast<float>(x), ax::cast<T>(f), ax::cast<T>(d)};
}

/// Each number, and just below, at and above the middle between it and the next.
template <class T> void check_conversions() {
  const index_t n = 1 << 16;
  const auto x = generate(n, [](index_t i) { return std::bit_cast<T>(std::uint16_t(i)); });
  for (const int side : {-1, 0, 1}) {
    auto near_middle = [&](index_t i, double gap) {
      const double middle = (double(float(x[i])) + float(x[(i + 1) % n])) / 2;
      return middle + side * gap * middle;
    };
    const auto f = generate(n, [&](index_t i) { return float(near_middle(i, 0x1p-22)); });
    const auto d = generate(n, [&](index_t i) { return near_middle(i, 0x1p-40); });
    const auto [widened, from_float, from_double] = ax::launch<narrowed<T>>(x, f, d);
    expect_each(widened, n, [&](index_t i) { return float(x[i]); });
    expect_each(from_float, n, [&](index_t i) { return T(f[i]); });
    expect_each(from_double, n, [&](index_t i) { return T(d[i]); });
  }
}

TEST(every_16_bit_float_converts) {
  check_conversions<ax::half>();
  check_conversions<ax::bfloat16>();
}

// The most error in units in the last place, and the arguments.
// clang-format off
#define FUNCTIONS(F) \
  F(exp, 1.5, wide) F(exp2, 4, wide) F(expm1, 4, wide) F(sinh, 4, wide) F(cosh, 4, wide) \
  F(tanh, 4, wide) F(log, 4, any) F(log2, 4, any) F(log10, 4, any) F(log1p, 4, any) F(cbrt, 4, any) \
  F(sin, 4, any) F(cos, 4, any) F(tan, 4, any) F(asin, 4, any) F(acos, 4, any) F(atan, 4, any) \
  F(asinh, 4, any) F(acosh, 4, any) F(atanh, 4, any) F(erf, 4, any) F(erfc, 4, any)
// clang-format on

template <class T> AXLE_KERNEL auto functions(ax::in<T> wide, ax::in<T> any) {
#define IN_KERNEL(name, ulps, x) ax::map([](T v) { return std::name(v); }, x),
  return std::tuple{FUNCTIONS(IN_KERNEL)
                        ax::map([](T v, T w) { return std::pow(v, w); }, any, wide / 64),
                    ax::hypot(any, wide), ax::atan2(any, wide)};
}

template <class T> void check_accuracy() {
  using limits = std::numeric_limits<T>;
  const index_t n = 20000;
  // Past where exponentials overflow and vanish, and every magnitude.
  auto wide = uniform<T>(n, -0.85 * limits::max_exponent, 0.75 * limits::max_exponent);
  auto any = generate(n, [&](index_t i) {
    const int exponent =
        i % 2 ? int(random_bits() % 12) - 8
              : int(random_bits() % (2 * limits::max_exponent + 20)) - limits::max_exponent - 22;
    return std::ldexp(T(wide[n - 1 - i] / limits::max_exponent), exponent);
  });
  for (index_t i = 0;
       const T special : {T(0), -T(0), T(1), T(-1), T(inf), T(-inf), T(not_a_number)})
    wide[i] = any[i] = special, ++i;

  std::vector<host<T>> results;
  std::apply([&](const auto &...each) { (results.push_back(download(each)), ...); },
             ax::launch<functions<T>>(wide, any));
  auto check = [&, next = results.begin()](const char *name, double ulps, auto exact) mutable {
    const host<T> &got = *next++;
    for (index_t i = 0; i < n; ++i) {
      const long double want = exact(i);
      const T size = std::abs(T(want)),
              unit = std::max(size - std::nextafter(size, T(0)), limits::denorm_min());
      if (!same(got[i], T(want)) && !(std::abs(got[i] - want) <= ulps * unit))
        fail(name + (" at " + show(i)) + ": got " + show(got[i]) + ", want " + show(T(want)),
             place::current());
    }
  };
  using exact = long double;
#define ON_HOST(name, ulps, x)                                                                     \
  check(#name, ulps, [&](index_t i) { return std::name(exact{(x)[i]}); });
  FUNCTIONS(ON_HOST)
  check("pow", 4, [&](index_t i) { return std::pow(exact{any[i]}, exact{wide[i] / 64}); });
  check("hypot", 4, [&](index_t i) { return std::hypot(exact{any[i]}, exact{wide[i]}); });
  check("atan2", 4, [&](index_t i) { return std::atan2(exact{any[i]}, exact{wide[i]}); });
}

TEST(the_cpus_math_is_as_accurate_as_the_manual_says) {
  if (on_gpu())
    skip("a GPU has libdevice's");
  check_accuracy<float>();
  check_accuracy<double>();
}

AXLE_KERNEL auto twice(ax::in<float> x) {
  auto f = [](auto v) { return ax::sin(v) * ax::exp(v) + ax::log(v * v + 1); };
  return std::pair{f(x), f(x(-1))};
}

TEST(a_value_has_the_same_bits_in_a_vector_in_a_tail_and_alone) {
  for (const float value : uniform<float>(50, -9, 9)) {
    const auto [all, alone] = ax::launch<twice>(generate(75, [&](index_t) { return value; }));
    expect_each(all, 75, [&](index_t) { return alone; });
  }
}

AXLE_KERNEL auto rounding(ax::in<float, 2> x, ax::in<int, 2> at) {
  auto bins = ax::local<float>(7), last = ax::local<float>(7);
  ax::scatter_add(bins, ax::reshape(at, -1), ax::reshape(x, -1));
  ax::scatter(last, ax::reshape(at, -1), ax::reshape(x, -1));
  auto head = x(slice{}, slice{0, 5});
  return ax::concat(ax::full(ax::sum(x), 1), ax::var(x, axis<0>), ax::logsumexp(x, axis<1>),
                    ax::cumsum(ax::reshape(x, -1))(slice{.step = 997}), bins, last,
                    ax::reshape(ax::matmul(ax::transpose(head), head), -1), x(0) * 1e-39f);
}

TEST(print_bits) {
  if (on_gpu())
    skip("it serves the next test");
  std::size_t hash = 0;
  for (const auto [rows, columns] : {std::pair{3, 100001}, {700, 611}, {50001, 9}}) {
    auto x = uniform<float>(index_t{rows} * columns, -1, 1);
    auto at = integers<int>(x.size(), 0, 6);
    for (const float each :
         download(ax::launch<rounding>(ax::host_view<float, 2>(x.data(), {rows, columns}),
                                       ax::host_view<int, 2>(at.data(), {rows, columns}))))
      hash = hash * 1000003 + std::bit_cast<std::uint32_t>(each);
  }
  std::printf("%zx\n", hash);
}

TEST(bits_depend_on_no_count_of_threads) {
  if (on_gpu())
    skip("it is about the CPU's threads");
  const std::string bits = output_of("print_bits");
  for (const char *threads : {"AXLE_THREADS=1", "AXLE_THREADS=2", "AXLE_THREADS=3", ""})
    expect_same(output_of("print_bits", threads), bits);
}

AXLE_KERNEL auto tiny(ax::in<float> x) { return x * 1e-20f * 1e-20f; }

TEST(the_callers_floating_modes_change_nothing) {
  const host<float> x = uniform<float>(200000, 1, 2);
  if (ax::describe<tiny>(x).instructions.empty())
    skip("it is about generated code on the CPU");
  const host<float> want = download(ax::launch<tiny>(x));
#ifdef __x86_64__
  constexpr unsigned flushes_and_truncates = 0xe040;
  const unsigned modes = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(modes | flushes_and_truncates);
  const ax::array<float> got = ax::launch<tiny>(x);
  const unsigned after = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(modes);
  expect((after & flushes_and_truncates) == flushes_and_truncates && want[0] > 0);
  expect_elements(got, want);
#endif
}
