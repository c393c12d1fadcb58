// Launches kernels on the arguments in standard input, and writes their results to standard output.
#pragma once

#include "../Elements.h"

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <memory>
#include <tuple>

struct channel {
  bool reads;

  /// Returns the next value of the input, or writes this one and returns it.
  template <class T> T pass(T value) const {
    if (!reads)
      std::fwrite(&value, sizeof value, 1, stdout);
    else if (std::fread(&value, sizeof value, 1, stdin) != 1)
      std::exit(0);
    return value;
  }
};

/// Each generated struct has an overload. Floats of 16 bits travel as `float`.
template <class T> void transfer(channel &c, T &value) {
  constexpr bool is_narrow = std::is_same_v<T, f16> || std::is_same_v<T, bf16>;
  value = c.pass<std::conditional_t<is_narrow, float, T>>(value);
}

template <class T> void transfer_all(bool reads, T *values, index_t count) {
  channel c{reads};
  for (index_t i = 0; i < count; ++i)
    transfer(c, values[i]);
}

template <class T> T receive(std::type_identity<T>) {
  T value{};
  transfer_all(true, &value, 1);
  return value;
}

template <class T, int R> ax::array<T, R> receive(std::type_identity<ax::in<T, R>>) {
  index_t extents[R] = {};
  transfer_all(true, extents, R);
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    ax::array<T, R> array(extents[K]...);
    const auto values = std::make_unique<T[]>(array.size());
    transfer_all(true, values.get(), array.size());
    ax::copy(ax::host_view<T, R>(values.get(), {extents[K]...}), array);
    return array;
  }(std::make_integer_sequence<int, R>{});
}

template <class T> void send(T value) { transfer_all(false, &value, 1); }

template <class T, int R> void send(const ax::array<T, R> &array) {
  const auto values = std::make_unique<T[]>(array.size());
  [&]<int... K>(std::integer_sequence<int, K...>) {
    (send(array.extent(K)), ...);
    ax::copy(array, ax::host_view<T, R>(values.get(), {array.extent(K)...}));
  }(std::make_integer_sequence<int, R>{});
  transfer_all(false, values.get(), array.size());
}

template <auto Kernel> void run_once() {
  []<class Results, class... Parameters>(Results (*)(Parameters...)) {
    const std::tuple arguments{receive(std::type_identity<Parameters>{})...};
    std::apply([](const auto &...results) { (send(results), ...); },
               std::apply([](const auto &...xs) { return ax::launch<Kernel>(xs...); }, arguments));
  }(Kernel);
}

/// Each request starts with the position of its kernel.
inline void serve(std::initializer_list<void (*)()> kernels) {
  for (;;) {
    kernels.begin()[receive(std::type_identity<index_t>{})]();
    std::fflush(stdout);
  }
}
