// RUN: %axlec -fsyntax-only -Xclang -verify %s -Xclang -verify-ignore-unexpected=note
#include <axle/axle.h>
#include <cstdint>
#include <string_view>
namespace ax = axle;

constexpr int primes[] = {2, 3, 5};
struct Cursor {
  long step;
  const int *at;
};
struct Named {
  const char *name;
  long value;
};
constexpr Named names[] = {{"one", 1}, {"two", 2}, {"three", 3}};
constexpr std::string_view words[] = {"no", "yes"};

// expected-error@+1 {{this value holds an address on the device, and leaves the kernel}}
AXLE_KERNEL Cursor returned(int i) { return {1, &primes[i]}; }

// expected-error@+1 {{holds an address on the device}}
AXLE_KERNEL Cursor constant() { return {1, primes}; }

// expected-error@+1 {{holds an address on the device}}
AXLE_KERNEL Named copied(int i) { return names[i]; }

// expected-error@+1 {{holds an address on the device}}
AXLE_KERNEL std::uintptr_t disguised(const Named &n) { return std::uintptr_t(&n.value); }

AXLE_KERNEL void stored(ax::in<int> x, ax::out<std::string_view> y) {
  // expected-error@+1 {{holds an address on the device}}
  const auto chosen = ax::map([](int v) { return words[v & 1]; }, x);
  y = ax::flip(chosen);
}

// None of these lets such an address out.

AXLE_KERNEL Cursor from_host(Cursor c) { return {c.step, c.at + c.step}; }

AXLE_KERNEL long beside(int i) { return names[i].value + long(words[i].size()); }

AXLE_KERNEL long distance(int v) {
  const int *at = primes;
  while (at != primes + 3 && *at < v)
    ++at;
  return at - primes;
}

AXLE_KERNEL auto lengths(ax::in<int> x) {
  const auto chosen = ax::map([](int v) { return words[v & 1]; }, x);
  return ax::map([](std::string_view word) { return word.size(); }, chosen);
}
