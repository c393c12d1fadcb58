// What the operations need to know about element types and operands.
#pragma once

#include <axle/detail/protocol.h>
#include <axle/index.h>

#include <type_traits>

namespace axle::detail {

namespace adl {
/// The base of every array type that a kernel sees.
struct kernel_array {};
} // namespace adl
using adl::kernel_array;

template <class X>
concept array_operand = std::is_base_of_v<kernel_array, std::remove_cvref_t<X>>;

template <class X> struct operand_traits {
  using element = std::decay_t<X>;
  static constexpr int rank = 0;
};
template <array_operand X> struct operand_traits<X> {
  using element = typename X::value_type;
  static constexpr int rank = X::rank;
};

/// A scalar counts as its own element, of rank 0.
template <class X> using element_t = typename operand_traits<std::remove_cvref_t<X>>::element;
template <class X> inline constexpr int rank_v = operand_traits<std::remove_cvref_t<X>>::rank;

template <class... Xs>
inline constexpr int common_rank_v = [] {
  int rank = 0;
  ((rank = rank_v<Xs> > rank ? rank_v<Xs> : rank), ...);
  return rank;
}();

template <class T, int R> constexpr bool check_array_type() {
  static_assert(R >= 0 && R <= max_rank, "an array has a rank of 0 to 6");
  static_assert(std::is_trivially_copyable_v<T>,
                "an element must be trivially copyable; use a plain struct, not std::pair or "
                "std::tuple");
  static_assert(!std::is_array_v<T>, "an element cannot be a C array; use std::array");
  static_assert(!array_operand<T>, "an element cannot itself be an array; add an axis instead");
  static_assert(sizeof(T) <= max_element_size, "an element may have at most 256 bytes");
  return true;
}

namespace floats {
template <int ExponentBits> class float16;
} // namespace floats

template <class T> inline constexpr bool is_float16 = false;
template <int ExponentBits> inline constexpr bool is_float16<floats::float16<ExponentBits>> = true;

template <class T>
concept narrow_float = is_float16<std::remove_cv_t<T>>;

template <class T>
concept real_float = std::is_floating_point_v<T> || narrow_float<T>;

/// `std::complex`, recognised by its form so that <complex> is parsed only by those who use it.
template <class T> struct complex_traits {
  using real = T;
  template <class P> using with_precision = P;
};
template <template <class> class C, std::floating_point F>
  requires requires(const C<F> &z) {
    { z.real() + z.imag() } -> std::same_as<F>;
  }
struct complex_traits<C<F>> {
  using real = F;
  template <class P>
  using with_precision = C<std::conditional_t<std::is_floating_point_v<P>, P, float>>;
};

template <class T> using real_t = typename complex_traits<T>::real;

template <class T>
concept complex_number = !std::is_same_v<T, real_t<T>>;

/// T, real or complex, with the floating type P.
template <class T, class P>
using with_precision_t = typename complex_traits<T>::template with_precision<P>;

template <class T>
concept real_number = integer<T> || real_float<T>;

template <class T>
concept number = real_number<T> || complex_number<T>;

/// 16-bit floats compute in `float`.
template <class T> using widened_t = std::conditional_t<narrow_float<T>, float, T>;

template <class T> widened_t<T> widen(const T &value) { return value; }

/// Room for a T that need not have a default constructor or an assignment operator.
template <class T> union box {
  box() {} // NOLINT(modernize-use-equals-default): the default would be deleted for some T
  T value;
};

template <class F, class... Ts> constexpr decltype(auto) call(F &f, const Ts &...xs) {
  if constexpr (std::is_member_object_pointer_v<F>)
    return (xs, ...).*f;
  else if constexpr (std::is_member_function_pointer_v<F>)
    return [&](const auto &self, const auto &...rest) { return (self.*f)(rest...); }(xs...);
  else
    return f(xs...);
}

/// An index that remembers where it was written, for the reference's errors.
struct located_index {
  template <integer I>
  located_index(I index, const char *in_file = __builtin_FILE(), int at_line = __builtin_LINE())
      : value(to_index(index)), file(in_file), line(at_line) {}

  index_t value;
  const char *file;
  int line;
};

} // namespace axle::detail
