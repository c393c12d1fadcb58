// Parts of the standard library that recurse, use long double or call the C library.
// RUN: %axlec --arch=sm_75 --embed-ir %s -o %t
// RUN: %on-every-device %t
// RUN: %axlec --arch=sm_90 --emit=ptx %s -o %t.ptx && %ptxas -arch=sm_90 %t.ptx -o %t.cubin
#include <algorithm>
#include <array>
#include <axle/axle.h>
#include <cassert>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string_view>
#include <vector>
namespace ax = axle;

AXLE_KERNEL int middle(int a, int b, int c) {
  int all[] = {a, b, c};
  std::sort(all, all + 3);
  return all[1];
}

// Long enough to be partitioned, and with equal keys, whose order only the algorithm decides.
unsigned sorted_hash(unsigned seed) {
  std::array<unsigned, 100> all;
  for (unsigned &each : all)
    each = seed = seed * 1664525 + 1013904223;
  std::sort(all.begin(), all.end(), [](unsigned a, unsigned b) { return a >> 28 < b >> 28; });
  for (const unsigned each : all)
    seed = seed * 31 + each;
  return seed;
}
AXLE_KERNEL auto hashes(ax::in<unsigned> seeds) { return ax::map(sorted_hash, seeds); }

AXLE_KERNEL std::array<double, 4> draws(int seed) {
  std::minstd_rand source(seed);
  return {std::uniform_real_distribution<float>(1, 3)(source),
          std::normal_distribution<double>()(source),
          double(std::bernoulli_distribution(0.5)(source)),
          std::exponential_distribution<double>(2)(source)};
}

AXLE_KERNEL std::array<long, 6> text(char c, int v) {
  const char word[] = {c, 'b', 0};
  return {long(std::string_view("aeiou").find(c)),
          long(std::strlen(word)),
          std::strcmp(word, "ob") == 0,
          std::strchr("xyz", c) != nullptr,
          std::div(v, 7).rem,
          std::ldiv(v, 7L).quot};
}

struct Branch {
  int key;
  const Branch *left, *right;
};
constexpr Branch leaf{9, nullptr, nullptr}, twig{5, nullptr, &leaf}, trunk{1, nullptr, &twig};
AXLE_KERNEL int last_key(int v) {
  int key = 0;
  for (const Branch *at = &trunk; at; at = v > at->key ? at->right : at->left)
    key = at->key;
  return key;
}

int main() {
  assert(ax::launch<middle>(7, 2, 4) == 4);
  assert(ax::launch<hashes>(std::vector{1U, 2U}).to_vector() ==
         (std::vector{sorted_hash(1), sorted_hash(2)}));
  const std::array<double, 4> drawn = ax::launch<draws>(12345), expected = draws(12345);
  for (int i = 0; i < 4; ++i)
    assert(std::abs(drawn[i] - expected[i]) < 1e-6);
  assert(ax::launch<text>('o', -23) == (std::array<long, 6>{3, 2, 1, 0, -2, -3}));
  assert(ax::launch<text>('y', 7) == (std::array<long, 6>{-1, 2, 0, 1, 0, 1}));
  assert(ax::launch<last_key>(3) == 5 && ax::launch<last_key>(20) == 9);
}
