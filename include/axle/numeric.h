// Matrix products and sums of exponentials. axle.h leaves this out, so that its names clash with no
// program's own.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/exponentials.h>
#include <axle/detail/matrix_products.h>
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

} // namespace axle

#include <axle/detail/restore_macros.h>
