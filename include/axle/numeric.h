// Matrix products, sums of exponentials, sweeps and further arithmetic. axle.h leaves this out, so
// that its names clash with no program's own.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/exponentials.h>
#include <axle/detail/interpolation.h>
#include <axle/detail/matrix_products.h>
#include <axle/detail/rounding.h>
#include <axle/modes.h>
#include <axle/views.h>

namespace axle {

/// The product of the matrices in the last two axes; the axes before those broadcast. A vector
/// counts as a row on the left and as a column on the right. It adds up as `sum` does.
template <class X, class Y>
auto matmul(const X &a, const Y &b, detail::call_site where = detail::call_site()) {
  static_assert(detail::check_array_operand<X>() && detail::check_array_operand<Y>());
  constexpr bool valid = detail::rank_v<X> > 0 && detail::rank_v<Y> > 0;
  static_assert(valid, "matmul needs arrays with at least one axis; multiply by a scalar with *");
  if constexpr (valid)
    return detail::inner_product<false>(a, b, where);
}

/// As `matmul`, but with every matrix of `a` by every one of `b`, and `a * b` if one is a scalar.
template <class X, class Y>
  requires(detail::array_operand<X> || detail::array_operand<Y>)
auto dot(const X &a, const Y &b, detail::call_site where = detail::call_site()) {
  if constexpr (detail::rank_v<X> == 0 || detail::rank_v<Y> == 0)
    return a * b;
  else
    return detail::inner_product<true>(a, b, where);
}

/// The matrix of each element of `a` times each of `b`, both in row-major order.
template <class X, class Y> auto outer(const X &a, const Y &b) {
  return axle::reshape(a, a.size())(slice{}, newaxis) * axle::reshape(b, b.size());
}

/// `log(exp(a) + exp(b))` of each element, which overflows only if the result does.
template <class A, class B>
  requires(detail::array_operand<A> || detail::array_operand<B> ||
           (detail::real_number<A> && detail::real_number<B>))
auto logaddexp(const A &a, const B &b) {
  return axle::map(detail::log_of_sum{}, a, b);
}

/// `log(sum(exp(x)))`, in one read and without overflow. It is -infinity if there are no elements.
template <class X, class... Os> auto logsumexp(const X &x, const Os &...) {
  using how = detail::plain_reduction<X, Os...>;
  using A = detail::exponential_sum<detail::mean_t<detail::element_t<X>>>;
  const bool empty = how::count(x) == 0;
  return how::template run<A>(x, detail::add{}, [=](const A &all) {
    return empty ? -std::numeric_limits<decltype(all.top)>::infinity() : all.logarithm();
  });
}

/// `exp(x) / sum(exp(x))` along an axis, by default the last, without overflow. Elements of
/// +infinity share the whole, and a line that holds a NaN or only -infinity gives NaN.
template <class X, class... Os> auto softmax(const X &x, const Os &...) {
  constexpr int rank = detail::rank_v<X>;
  static_assert(rank > 0, "softmax needs an array with at least one axis");
  constexpr int along = detail::options<rank, detail::axis_option, Os...>::axis_or(rank - 1);
  using T = detail::element_t<X>;
  using F = detail::mean_t<T>;
  using A = detail::exponential_sum<F>;
  const auto all =
      detail::plain_reduction<X, detail::axis_t<along>, detail::keepdims_t>::template run<A>(
          x, detail::add{}, [](const A &total) { return total; });
  const auto top = detail::map_array([](const A &total) { return total.top; }, all);
  const auto whole = detail::map_array([](const A &total) { return total.divisor(); }, all);
  const auto raised = detail::map_array(
      [](const T &value, F most) { return A::below(static_cast<F>(value), most); }, x, top);
  return axle::cast<std::conditional_t<detail::integer<T>, F, T>>(raised / whole);
}

/// Each state of `state = step(state, x...)` in order along an axis, by default the last. The step
/// need not be associative. `init` broadcasts against the other axes.
template <class Step, class Init, class X, class... Xs>
auto sweep(Step step, const Init &init, const X &first, const Xs &...rest) {
  return detail::with_option(
      [&]<class O, class... Ps>(const O &, const Ps &...xs) {
        using Given = detail::element_t<Init>;
        constexpr int own = detail::common_rank_v<Ps...>;
        constexpr int rank = own > detail::rank_v<Init> ? own : detail::rank_v<Init> + 1;
        constexpr bool callable =
            std::is_invocable_v<Step &, const Given &, const detail::element_t<Ps> &...>;
        static_assert(own > 0, "sweep needs an array with at least one axis");
        static_assert(callable,
                      "the step cannot be called with the state and one element of each array");
        if constexpr (callable) {
          using S = std::remove_cvref_t<
              std::invoke_result_t<Step &, const Given &, const detail::element_t<Ps> &...>>;
          constexpr int along = detail::options<rank, detail::axis_option, O>::axis_or(rank - 1);
          detail::node start = detail::converted_node<S>(init);
          for (int added = detail::rank_v<Init>; added < rank - 1; ++added)
            start.insert_axis(0);
          start.insert_axis(along);
          auto next = [&](const S &state, const detail::element_t<Ps> &...elements) {
            return detail::convert<S>(detail::call(step, state, elements...));
          };
          return detail::make_expr<S, rank>(detail::sweep_node<S, detail::element_t<Ps>...>(
              next, along, start, detail::read_operand(xs)...));
        }
      },
      first, rest...);
}

/// Each element less the one before it along an axis, by default the last. Of bools, whether they
/// differ.
template <class X, class... Os> auto diff(const X &x, const Os &...) {
  constexpr int rank = detail::rank_v<X>;
  static_assert(rank > 0, "diff needs an array with at least one axis");
  constexpr int along = detail::options<rank, detail::axis_option, Os...>::axis_or(rank - 1);
  auto part = [&](const slice &places) {
    detail::node node = detail::read_operand(x);
    int at = along;
    detail::subscript_axis(node, at, places);
    return detail::make_expr<detail::element_t<X>, rank>(node);
  };
  if constexpr (std::is_same_v<detail::element_t<X>, bool>)
    return part({.start = 1}) != part({.stop = -1});
  else
    return part({.start = 1}) - part({.stop = -1});
}

/// -1, 0 or 1 in the elements' type, and NaN for NaN. Of a complex number it is `z / abs(z)`.
template <class X> auto sign(const X &x) { return axle::map(detail::sign_of{}, x); }

/// `x * x`.
template <class X> auto square(const X &x) {
  return axle::map([](const auto &element) { return detail::multiply{}(element, element); }, x);
}

/// `a / b` rounded down. Integers by 0 give 0.
template <class A, class B> auto floor_divide(const A &a, const B &b) {
  return detail::arithmetic(detail::floored<false>{}, a, b);
}

/// What `floor_divide` leaves, which has the sign of `b`.
template <class A, class B> auto mod(const A &a, const B &b) {
  return detail::arithmetic(detail::floored<true>{}, a, b);
}

/// The exact power of an integer, which wraps. A negative exponent truncates, as `/` does.
template <class B, class E> auto ipow(const B &base, const E &exponent) {
  return axle::map(detail::whole_power{}, base, exponent);
}

namespace detail {

template <bool Largest, class Y, class I, class V>
void scatter_extreme(const Y &y, const I &indices, const V &value, source_line where) {
  using T = element_t<Y>;
  constexpr bool valid = real_number<T> && !integer128<T>;
  static_assert(is_inout<Y>, "scatter_min and scatter_max read their output too; declare it inout");
  static_assert(valid, "scatter_min and scatter_max need real numbers of at most 64 bits");
  constexpr bool is_unsigned = integer<T> && !signed_integer<T>;
  constexpr merge how = Largest ? (is_unsigned ? merge::largest_unsigned : merge::largest)
                                : (is_unsigned ? merge::least_unsigned : merge::least);
  if constexpr (valid)
    detail::scatter_rows<how>(y, indices, value, where);
}

} // namespace detail

/// Lowers the rows `indices` of `y` to `value`, broadcast, by the rules of `minimum`.
template <class Y, class I, class V>
void scatter_min(const Y &y, const I &indices, const V &value,
                 detail::call_site where = detail::call_site()) {
  detail::scatter_extreme<false>(y, indices, value, where);
}

/// Raises the rows `indices` of `y` to `value`, broadcast, by the rules of `maximum`.
template <class Y, class I, class V>
void scatter_max(const Y &y, const I &indices, const V &value,
                 detail::call_site where = detail::call_site()) {
  detail::scatter_extreme<true>(y, indices, value, where);
}

/// Makes `bincount` and `histogram` add these up in place of ones, as `scatter_add` does.
template <class T, int R> class weights {
  static_assert(detail::number<T> && !detail::integer128<T>,
                "weights must be numbers, and integers of at most 64 bits");

public:
  explicit weights(const expr<T, R> &each) : terms_(axle::cast<detail::total_t<T>>(each)) {}

private:
  friend detail::internals;
  const auto &setting() const { return terms_; }

  expr<detail::total_t<T>, R> terms_;
};

/// The sum of the weights at each of 0 to `n - 1`, in the type of `sum`.
template <class I, detail::integer N, class T, int R>
auto bincount(const I &indices, N n, const weights<T, R> &each,
              detail::call_site where = detail::call_site()) {
  return detail::weigh_indices(indices, detail::internals::setting(each), detail::to_index(n),
                               where);
}

/// The sum of the weights in each bin, in the type of `sum`.
template <class X, detail::integer N, class T, int R>
auto histogram(const X &x, N bins, double low, double high, const weights<T, R> &each,
               detail::call_site where = detail::call_site()) {
  return detail::weigh_values(x, detail::internals::setting(each), detail::to_index(bins), low,
                              high, where);
}

/// `x` at fractional indices, one array or scalar of them for each axis, blended linearly. A mode
/// as for `pad` may follow; by default it is `edge`.
template <class X, class... As> auto interpolate(const X &x, const As &...arguments) {
  constexpr int rank = detail::rank_v<X>, given = sizeof...(As);
  constexpr bool valid = rank >= 1 && rank <= 3 && (given == rank || given == rank + 1);
  static_assert(valid, "interpolate takes an array of 1 to 3 axes, and a coordinate for each");
  if constexpr (valid)
    return detail::with_trailing<given != rank>(
        [&](const auto &...all) { return detail::interpolated(x, all...); }, edge, arguments...);
}

} // namespace axle

#include <axle/detail/restore_macros.h>
