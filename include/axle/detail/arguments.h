// How a launch's arguments become a kernel's parameters.
#pragma once

#include <axle/detail/host_array.h>
#include <axle/parameters.h>

namespace axle {
template <class T, int R> class sharded;

} // namespace axle

namespace axle::detail {

template <class A> inline constexpr bool is_sharded = false;
template <class T, int R> inline constexpr bool is_sharded<sharded<T, R>> = true;

/// What a rank passes for an argument of type A.
template <class A> struct own_part : std::type_identity<A> {};
template <class A>
  requires is_sharded<std::remove_cvref_t<A>>
struct own_part<A> {
  using type =
      decltype(std::declval<std::conditional_t<std::is_lvalue_reference_v<A>, A, const A &>>()
                   .local());
};

/// Whether an A can be passed for a parameter of type P. If not, one assertion says why, and
/// the compiler's message has the position.
template <class P, class A, std::size_t Position> constexpr bool check_argument() {
  constexpr access use = parameter_access_v<P>;
  if constexpr (use == access::value) {
    static_assert(std::is_convertible_v<A, P>,
                  "an argument does not convert to the type of the kernel's parameter");
    return std::is_convertible_v<A, P>;
  } else if constexpr (!array_argument<A>) {
    static_assert(array_argument<A>,
                  "an array parameter takes an axle::array, view or host_view, or a contiguous "
                  "host range; a pointer needs a view, and std::vector<bool> an array");
    return false;
  } else {
    constexpr bool type_fits = std::is_same_v<const pointee_t<A>, const element_t<P>>;
    constexpr bool rank_fits = argument_rank_v<A> == P::rank;
    constexpr bool access_fits = use == access::in || !std::is_const_v<pointee_t<A>>;
    static_assert(type_fits, "an argument's element type differs from that of the kernel's "
                             "parameter; launch converts no arrays");
    static_assert(!type_fits || rank_fits, "an argument's rank differs from that of the kernel's "
                                           "parameter; axle::host_view gives a host range a shape");
    static_assert(!type_fits || !rank_fits || access_fits,
                  "an out or inout parameter cannot take an argument that is const or a temporary");
    return type_fits && rank_fits && access_fits;
  }
}

#ifndef __AXLE_TRACE__

/// An argument for a parameter of type P, for as long as the launch needs it.
template <class P> struct passed {
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): never copied
  template <class A> explicit passed(A &&given) : value(static_cast<P>(std::forward<A>(given))) {}
  argument describe() const { return {{}, __builtin_addressof(value)}; }
  static P receive(const argument &from) { return *static_cast<const P *>(from.value); }

  P value;
};

template <array_operand P> struct passed<P> {
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): never copied
  template <class A> explicit passed(A &&given) : array(detail::memory_of(given)) {}
  argument describe() const { return {array, nullptr, alignof(element_t<P>)}; }
  static P receive(const argument &from) {
    return internals::make<P>(node(from.array.elements, parameter_access_v<P> != access::in));
  }

  memory array;
};

#endif

} // namespace axle::detail
