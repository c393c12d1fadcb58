// How a lambda becomes a kernel, and finds its code.
//
// No generated file can name a lambda's type. So it lists, for each signature and list of
// arguments, the lines of this file's launches, and a launch looks for its own. axlec refuses two
// lambdas that this would not tell apart.
#pragma once

#include <axle/detail/arguments.h>
#include <axle/detail/layout.h>

#if __has_builtin(__builtin_source_location)
#include <source_location>
#define AXLE_CALLER ::std::source_location::current().function_name()
#else
#define AXLE_CALLER ""
#endif

namespace axle::detail {

/// As a default argument, where the launch is written.
struct launch_site {
  explicit launch_site(const char *in_file = __builtin_FILE(), int at_line = __builtin_LINE(),
                       const char *in_function = AXLE_CALLER)
      : file(in_file), line(at_line), function(in_function) {}

  const char *file;
  int line;
  const char *function; // with its template arguments
};

#undef AXLE_CALLER

/// A launch that axlec has seen.
struct lambda_site {
  const char *file; // without its folder
  int first_line, last_line;
  /// Tell the instances of a template apart, and end with null. Each is the name that this compiler
  /// gives to a function with one of the template's parameters, and the same argument.
  const char *const *instance;
  const image *code;
};

/// The sites end with one that has no code. Throws unless exactly one lambda was launched there.
const image &image_at(const lambda_site *sites, const launch_site &where);

namespace { // NOLINT(misc-anonymous-namespace-in-header): each file has its own lambdas
struct this_file;
} // namespace

#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wundefined-internal"
#else
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

/// If the linker cannot find `compile_this_file_with_axlec`, do as it says.
template <class File, class Key> struct lambdas {
  friend const lambda_site *compile_this_file_with_axlec(lambdas);
};

/// The generated file instantiates this explicitly.
template <class File, class Key, const lambda_site *Sites> struct bind_lambdas {
  [[gnu::used]] friend const lambda_site *compile_this_file_with_axlec(lambdas<File, Key>) {
    return Sites;
  }
  static const lambda_site *force() { return compile_this_file_with_axlec(lambdas<File, Key>{}); }
};

#pragma GCC diagnostic pop

template <class F>
concept lambda_without_captures =
    std::is_class_v<F> && std::is_empty_v<F> && std::is_default_constructible_v<F>;

template <class F, class... Ps> struct lambda_kernel {
  static auto run(Ps... parameters) { return F{}(parameters...); }
};

/// To ask whether a generic lambda can be called would compile its body, with the wrong types if
/// the answer is no. But a call of this is ambiguous exactly if the lambda's parameters fit.
template <class F> struct with_rival : F {
  struct unopposed {};
  using F::operator();
  unopposed operator()(...);
};

template <class F, class... Ps>
concept parameters_fit = !requires(with_rival<F> &both, Ps &...parameters) {
  { both(parameters...) } -> std::same_as<typename with_rival<F>::unopposed>;
};

/// What an argument can be for a lambda: `plain` for an `auto`, and `any` fits whatever is spelled.
template <class A> struct roles {
  using plain = std::remove_cvref_t<A>;
  using any = plain;
};
template <array_argument A> struct roles<A> {
  using element = std::remove_const_t<pointee_t<A>>;
  using plain = in<element, argument_rank_v<A>>;
  using written = out<element, argument_rank_v<A>>;
  using updated = inout<element, argument_rank_v<A>>;
  struct input : plain {};
  struct any : input, written, updated {
    operator const std::remove_cvref_t<A> &() const;
  };
};

template <class F, class Positions, class... As> struct generic_parameters;
template <class F, std::size_t... I, class... As>
struct generic_parameters<F, std::index_sequence<I...>, As...> {
  template <std::size_t K, class P>
  static constexpr bool takes =
      parameters_fit<F, std::conditional_t<I == K, P, typename roles<As>::any>...>;

  template <std::size_t K, class A> static auto parameter() {
    using as = roles<A>;
    if constexpr (!array_argument<A> || parameters_fit<F, typename roles<As>::plain...>)
      return type_list<typename as::plain>{};
    else if constexpr (takes<K, typename as::plain> || !takes<K, typename as::any>)
      return type_list<typename as::plain>{};
    else if constexpr (takes<K, typename as::written>)
      return type_list<typename as::written>{};
    else if constexpr (takes<K, typename as::updated>)
      return type_list<typename as::updated>{};
    else
      return type_list<std::remove_cvref_t<A>>{};
  }

  static auto all() { return (type_list<>{} + ... + parameter<I, As>()); }
};

template <class F, class... Ps> constexpr auto kernel_of_generic(type_list<Ps...>) {
  static_assert(parameters_fit<F, Ps...>,
                "the lambda does not take these arguments; launch needs one for each parameter, "
                "and an array must have the element type and the rank that are spelled");
  if constexpr (parameters_fit<F, Ps...>)
    return &lambda_kernel<F, Ps...>::run;
  else
    return nullptr;
}

/// An `expr` is passed as the `in` that it would be for a kernel.
template <class P> struct as_parameter : std::type_identity<P> {};
template <class T, int R> struct as_parameter<expr<T, R>> : std::type_identity<in<T, R>> {};

template <class F, class R, class... Ps> constexpr auto kernel_of_spelled(R (*)(Ps...)) {
  return &lambda_kernel<F, typename as_parameter<std::remove_cvref_t<Ps>>::type...>::run;
}

template <class F, class... As> constexpr auto kernel_of() {
  if constexpr (requires { +F{}; })
    return detail::kernel_of_spelled<F>(decltype(+F{}){});
  else
    return detail::kernel_of_generic<F>(
        decltype(generic_parameters<F, std::index_sequence_for<As...>, As...>::all()){});
}

/// An argument that was not given. A pack could not be followed by the site.
struct absent {};

template <class A>
using if_present = std::conditional_t<std::is_same_v<A, absent>, type_list<>, type_list<A>>;

} // namespace axle::detail
