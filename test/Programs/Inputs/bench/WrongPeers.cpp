// Peers that the benchmark must refuse. They run on the CPU, where device memory is the host's.

#include "Contender.h"

#include <cstdint>

static void idle(const operands &) {}

static void sum_but_the_last(const operands &o) {
  double total = 0;
  for (std::ptrdiff_t i = 0; i < o.length - 1; ++i)
    total += o.in(0)[i];
  *o.out(0) = static_cast<float>(total);
}

static void filter_and_one_more(const operands &o) {
  std::int64_t kept = 0;
  for (std::ptrdiff_t i = 0; i < o.length; ++i)
    if (o.in(0)[i] > 0)
      o.out(0)[kept++] = o.in(0)[i];
  o.out(0)[kept] = 0;
  *o.out<std::int64_t>(1) = kept;
}

extern "C" const peer_library *axle_bench_peers() {
  static const peer_library library{"test",
                                    {{"copy", "idle", idle},
                                     {"sum", "short", sum_but_the_last},
                                     {"filter", "spills", filter_and_one_more}}};
  return &library;
}
