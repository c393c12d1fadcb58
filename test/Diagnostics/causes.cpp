// Each message names what the user can change.
// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <array>
#include <axle/axle.h>
#include <cassert>
#include <cctype>
namespace ax = axle;

AXLE_KERNEL void follows(ax::inout<int> next) {
  // expected-error@+2 {{an out or inout is indexed in a mapped function}}
  // expected-note@+1 {{hint: take its value first}} expected-note@+1 {{in call to}}
  next = ax::map([&](int i) -> int { return next(i); }, next);
}

// What those hints ask for compiles.
AXLE_KERNEL int as_hinted(ax::inout<int> x) {
  const ax::expr<int> old = x;
  x = ax::map([&](int i) { return old(i); }, old);
  return old(ax::argmin(old)) + int(ax::sum(x(ax::slice{0, 1})));
}

AXLE_KERNEL int lower(int c) {
  // expected-error@+2 {{the device has no implementation of 'tolower'}}
  // expected-note@+1 {{hint: its code exists only for the host}}
  return std::tolower(c);
}

AXLE_KERNEL int same(int v) { return v; }
AXLE_KERNEL int launches(int v) {
  // expected-error@+2 {{a kernel cannot use axle::launch, which is for the host}}
  // expected-note@+1 {{call another kernel as a plain function}}
  return ax::launch<same>(v);
}

AXLE_KERNEL ax::index_t allocates(int n) {
  // expected-error@+2 {{a kernel cannot use an axle::array, which is for the host}}
  // expected-note@+1 {{hint: keep values in an axle::expr}}
  const ax::array<float> room(n);
  return room.size();
}

constexpr std::array<int, 3> sizes{1, 2, 4};
int size_at(int i) { return sizes.at(i); } // expected-error {{may throw inside a try block}}
                                           // expected-note@-1 {{hint: test for the failure first}}
AXLE_KERNEL int catches(int i) try {
  return size_at(i); // expected-note {{in call to 'size_at'}}
} catch (...) {
  return 0;
}

// Nothing in this block throws.
AXLE_KERNEL int never_catches(int i) {
  try {
    assert(i >= 0);
    i += sizes.at(1);
  } catch (...) {
    return 0;
  }
  return size_at(i);
}

struct Ring {
  int value;
  const Ring *next;
};
constexpr Ring ring[2] = {{1, ring + 1}, {2, ring}};
AXLE_KERNEL int goes_round(int i) {
  // expected-error@+2 {{a kernel cannot use constants that point to each other in a cycle}}
  // expected-note@+1 {{hint}}
  return ring[i].next->value;
}
