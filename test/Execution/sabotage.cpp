// The simulated device must catch a compiler that is broken on purpose.
// RUN: %on-sm90 execution-sabotage
// RUN: %on-sm90 not execution-sabotage-drop-barrier 2>&1 | FileCheck %s
// RUN: %on-sm90 not execution-sabotage-swap-scan-operands | FileCheck %s --check-prefix=SWAP

// CHECK: shared-memory race
// CHECK: FAIL scan:
// SWAP: FAIL scan: {{.*}} element {{[0-9]+}} of

#include "Chain.h"

AXLE_KERNEL auto prefixes(ax::in<chain8> x) { return ax::scan(x, compose{}); }

TEST(scan) {
  for (index_t n : sizes()) {
    auto x = generate(n, random_chain<chain8>);
    chain8 total{1, {0}};
    expect_each(ax::launch<prefixes>(x), n,
                [&](index_t i) { return total = compose{}(total, x[i]); });
  }
}
