// How what a kernel returns reaches the host. Results are numbered in order, with tuples and pairs
// flattened.
#pragma once

#include <axle/array.h>
#include <axle/expr.h>

namespace axle::detail {

/// Room for a returned T. `expect` points the slots at it, `give` fills them in the reference, and
/// `take` makes the host's `type` from them.
template <class T> struct returned {
  using type = T;
  static constexpr int count = 1;

  void expect(result *slots) { slots->value = &room; }
  static void give(const T &value, result *slots) {
    __builtin_memcpy(slots->value, __builtin_addressof(value), sizeof(T));
  }
  type take(result *) { return room.value; }

  box<T> room;
};

template <> struct returned<void> {
  using type = void;
  static constexpr int count = 0;

  void expect(result *) {}
  void take(result *) {}
};

template <array_operand X> struct returned<X> {
  using type = array<element_t<X>, rank_v<X>>;
  static constexpr int count = 1;

  void expect(result *) {}
#ifndef __AXLE_TRACE__
  static void give(const X &value, result *slots) {
    slots->array = keep_array(internals::node(value));
  }
#endif
  type take(result *slots) { return internals::make<type>(slots->array); }
};

template <class T> using returned_for = returned<std::remove_cvref_t<T>>;

template <std::size_t I, class T> struct returned_part {
  returned_for<T> part;
};

template <class Positions, template <class...> class Tuple, class... Ts> struct returned_parts;
template <std::size_t... I, template <class...> class Tuple, class... Ts>
struct returned_parts<std::index_sequence<I...>, Tuple, Ts...> {
  using type = Tuple<typename returned_for<Ts>::type...>;
  static constexpr int count = (returned_for<Ts>::count + ... + 0);

  template <std::size_t K>
  static constexpr int first = ((I < K ? returned_for<Ts>::count : 0) + ... + 0);

  void expect([[maybe_unused]] result *slots) {
    (parts.template get<I, Ts>().expect(slots + first<I>), ...);
  }
  static void give([[maybe_unused]] const Tuple<Ts...> &value, [[maybe_unused]] result *slots) {
    (returned_for<Ts>::give(get<I>(value), slots + first<I>), ...);
  }
  type take([[maybe_unused]] result *slots) {
    return type(parts.template get<I, Ts>().take(slots + first<I>)...);
  }

  struct all_parts : returned_part<I, Ts>... {
    template <std::size_t K, class T> returned_for<T> &get() {
      return static_cast<returned_part<K, T> &>(*this).part;
    }
  } parts;
};

// <utility> declares std::tuple, whose definition only the kernels that return one need.
template <class... Ts>
struct returned<std::tuple<Ts...>>
    : returned_parts<std::index_sequence_for<Ts...>, std::tuple, Ts...> {};
template <class A, class B>
struct returned<std::pair<A, B>> : returned_parts<std::index_sequence<0, 1>, std::pair, A, B> {};

} // namespace axle::detail
