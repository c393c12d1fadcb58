#include "../Constants.h"
#include "Problems.h"
#include "Reference.h"

#include <axle/half.h>

#include <array>
#include <limits>

namespace {

template <class T>
constexpr double epsilon = static_cast<double>(std::numeric_limits<T>::epsilon());

/// Integers are small enough that saxpy does not overflow.
template <class T> constexpr noise scaled(noise source) {
  return std::is_integral_v<T> ? noise{source.seed, -40, 40} : source;
}

template <class T> double element_of(noise source, index_t i) {
  return static_cast<double>(static_cast<T>(source(i)));
}

/// The first input of saxpy, sum and cumsum.
template <class T> struct sliced_input {
  line slice;

  sliced_input(index_t n, slicing how)
      : slice(how == slicing::reversed ? line{n - 1, -1, n}
                                       : line{how == slicing::offset ? 1 : 0, 1, n}) {}

  double operator()(index_t i) const { return element_of<T>(scaled<T>(xs), slice.at(i)); }

  problem start_problem() const {
    problem made(slice.length);
    made.add_input<T>(scaled<T>(xs), slice);
    return made;
  }

  double sum_tolerance() const {
    if constexpr (std::is_integral_v<T>)
      return 0;
    return ::sum_tolerance(slice.length) * std::min(1.0, epsilon<T> / epsilon<float>);
  }
};

struct totals {
  float low = INFINITY, high = -INFINITY;
  index_t highest_at = 0;
  double sum = 0, squares = 0;
};

totals totals_of(noise source, index_t n) {
  const auto one = [&](index_t i) {
    const float x = source(i);
    return totals{x, x, i, x, double{x} * x};
  };
  return fold(0, n, one, [](const totals &a, const totals &b) {
    return totals{std::min(a.low, b.low), std::max(a.high, b.high),
                  b.high > a.high ? b.highest_at : a.highest_at, a.sum + b.sum,
                  a.squares + b.squares};
  });
}

problem with_inputs(index_t n, std::initializer_list<noise> sources) {
  problem made(n);
  for (const noise source : sources)
    made.add_input(source, n);
  return made;
}

} // namespace

namespace problems {

template <class T> problem saxpy(index_t n, slicing slice) {
  const sliced_input<T> x(n, slice);
  problem made = x.start_problem();
  made.add_inout<T>(scaled<T>(ys), n, sample_map(n, {.relative = epsilon<T>}, [&](index_t i) {
                      return constants::saxpy_factor * x(i) + element_of<T>(scaled<T>(ys), i);
                    }));
  return made;
}

template <class T> problem sum(index_t n, slicing slice) {
  using Total = std::conditional_t<std::is_integral_v<T>, std::int64_t,
                                   std::conditional_t<sizeof(T) == 2, float, T>>;
  const sliced_input<T> x(n, slice);
  problem made = x.start_problem();
  made.add_output<Total>(1, scalar(fold(0, n, x), x.sum_tolerance()));
  return made;
}

template <class T> problem cumsum(index_t n, slicing slice) {
  const sliced_input<T> x(n, slice);
  problem made = x.start_problem();
  made.add_output<T>(n, sample_scan({0, 1, n}, {x.sum_tolerance(), epsilon<T>}, x));
  return made;
}

template problem saxpy<std::int8_t>(index_t, slicing);
template problem saxpy<axle::half>(index_t, slicing);
template problem saxpy<float>(index_t, slicing);
template problem saxpy<double>(index_t, slicing);
template problem sum<std::int8_t>(index_t, slicing);
template problem sum<axle::half>(index_t, slicing);
template problem sum<float>(index_t, slicing);
template problem sum<double>(index_t, slicing);
template problem cumsum<axle::half>(index_t, slicing);
template problem cumsum<float>(index_t, slicing);
template problem cumsum<double>(index_t, slicing);

problem copy(index_t n) {
  problem made = with_inputs(n, {xs});
  made.add_output(n, sample_map(n, {}, xs));
  return made;
}

problem blackscholes(index_t n) {
  static constexpr noise spots{4, 5, 30}, strikes{5, 1, 100}, terms{6, 0.25f, 10};
  problem made = with_inputs(n, {spots, strikes, terms});
  const auto cdf = [](double d) { return std::erfc(-d / std::sqrt(2.0)) / 2; };
  // 1 for the call, and -1 for the put.
  for (const double side : {1, -1}) {
    const auto price = [&](index_t i) {
      const double s = spots(i), t = terms(i), k = strikes(i) * std::exp(-constants::rate * t);
      const double spread = constants::volatility * std::sqrt(t);
      const double d1 = std::log(s / k) / spread + spread / 2;
      return side * (s * cdf(side * d1) - k * cdf(side * (d1 - spread)));
    };
    made.add_output(n, sample_map(n, {2e-4}, price));
  }
  return made;
}

problem dot(index_t n) {
  problem made = with_inputs(n, {xs, ys});
  const double total = fold(0, n, [](index_t i) { return double{xs(i)} * ys(i); });
  made.add_output(1, scalar(total, sum_tolerance(n)));
  return made;
}

problem argmax(index_t n) {
  problem made = with_inputs(n, {xs});
  const index_t at = totals_of(xs, n).highest_at;
  made.add_output<std::int64_t>(1, scalar(static_cast<double>(at)));
  return made;
}

problem stats(index_t n) {
  problem made = with_inputs(n, {xs});
  const totals all = totals_of(xs, n);
  made.add_output(4, {{0, 1, {all.low, all.high}},
                      {2, 1, {all.sum}, sum_tolerance(n)},
                      {3, 1, {all.squares}, 0, 1e-5}});
  return made;
}

problem standardize(index_t n) {
  problem made = with_inputs(n, {fractions});
  const totals all = totals_of(fractions, n);
  const double mean = all.sum / static_cast<double>(n);
  const double deviation = std::sqrt(all.squares / static_cast<double>(n) - mean * mean);
  made.add_output(
      n, sample_map(n, {2e-5}, [&](index_t i) { return (fractions(i) - mean) / deviation; }));
  return made;
}

problem recurrence(index_t n) {
  /// The function h -> scale * h + offset. Its value is that at 0.
  struct steps {
    double scale = 1, offset = 0;
    explicit operator double() const { return offset; }
  };
  const auto one = [](index_t i) { return steps{fractions(i), xs(i)}; };
  const auto chain = [](steps first, steps then) {
    return steps{then.scale * first.scale, then.scale * first.offset + then.offset};
  };
  problem made = with_inputs(n, {fractions, xs});
  made.add_output(n, sample_scan({0, 1, n}, {1e-5}, one, chain));
  return made;
}

problem drawdown(index_t n) {
  // Without a trend the answer is the whole range, which a wrong scan would find too.
  static constexpr noise prices{1, -1, 1, 0x1p-22f};
  struct history {
    float low = INFINITY, high = -INFINITY, worst = 0;
  };
  const auto one = [](index_t i) { return history{prices(i), prices(i), 0}; };
  const history all = fold(0, n, one, [](history a, history b) {
    return history{std::min(a.low, b.low), std::max(a.high, b.high),
                   std::max({a.worst, b.worst, a.high - b.low})};
  });
  problem made = with_inputs(n, {prices});
  made.add_output(1, scalar(all.worst));
  return made;
}

problem filter(index_t n) {
  const auto is_kept = [](index_t i) { return index_t{xs(i) > 0}; };
  samples expected;
  index_t kept = 0, next = 0;
  for (const line run : runs_in(n, default_run)) {
    kept += fold(next, run.first, is_kept);
    sample &part = expected.emplace_back(sample{kept, 1, {}});
    for (next = run.first; next < run.at(run.length); ++next)
      if (is_kept(next))
        part.values.push_back(xs(next));
    kept += std::ssize(part.values);
  }
  problem made = with_inputs(n, {xs});
  made.add_output(n, std::move(expected), kept);
  made.add_output<std::int64_t>(1, scalar(static_cast<double>(kept)));
  return made;
}

problem histogram(index_t n) {
  using counts = std::array<double, constants::bins>;
  // The fold is over blocks, so that counts are seldom added up.
  constexpr index_t block = 1 << 16;
  const auto count_block = [&](index_t number) {
    counts part{};
    for (index_t i = number * block; i < std::min(n, (number + 1) * block); ++i)
      ++part[static_cast<int>((xs(i) + 1.0) / 2 * constants::bins)];
    return part;
  };
  const auto add = [](counts a, const counts &b) {
    std::ranges::transform(a, b, a.begin(), std::plus<>{});
    return a;
  };
  const counts all = fold(0, (n + block - 1) / block, count_block, add, /*grain=*/2);
  problem made = with_inputs(n, {xs});
  made.add_output<std::int64_t>(constants::bins, {{0, 1, {all.begin(), all.end()}}});
  return made;
}

} // namespace problems
