// On sharded arrays, a plan exchanges halos and partial results, and fuses as before.
// REQUIRES: openmpi
// RUN: %axlec --emit=plan -isystem %mpi-headers %s | FileCheck %s

#include <axle/all.h>
#include <axle/mpi.h>
namespace ax = axle;
using ax::slice;

void run(ax::sharded<float, 2> &u, ax::sharded<float, 2> &v, ax::array<float> &bins) {
  // CHECK-LABEL: kernel lambda
  // CHECK-NEXT: stage 0: fold over [own rows, x.extent(1)] along axis 1
  // CHECK-NOT: {{rank|stage}}
  ax::launch([](auto x, ax::out<float, 2> y) { y = ax::softmax(x); }, u, v);

  // CHECK-LABEL: kernel lambda
  // CHECK-NEXT: temporary temp0: [pieces] of 4 bytes
  // CHECK-NEXT: stage 0: reduce over [own rows, x.extent(1)]
  // CHECK: writes y, temp0
  // CHECK-NEXT: may need other ranks' rows of x
  // CHECK-NEXT: then gives every rank temp0
  // CHECK-NEXT: stage 1: reduce over [pieces]
  // CHECK-NOT: stage
  ax::launch(
      [](auto x, ax::out<float, 2> y) {
        const auto mean = (x(slice{0, -2}) + x(slice{2})) / 2;
        y(slice{1, -1}) = mean;
        return ax::sum(mean);
      },
      u, v);

  // CHECK-LABEL: kernel lambda
  // CHECK-NOT: temporary {{.*}}own rows
  // CHECK: stage 2: fold over [own rows, x.extent(1)] along axis 0
  // CHECK-NOT: stage
  ax::launch([](auto x, ax::out<float, 2> y) { y = ax::cumsum(x, ax::axis<0>); }, u, v);

  // CHECK-LABEL: kernel lambda
  // CHECK: then gives every rank temp0, temp1
  // CHECK-NOT: own rows
  ax::launch(
      [](auto x, ax::inout<float> to) {
        ax::scatter_add(to, ax::cast<int>(x), x);
        ax::scatter_add(to, ax::cast<int>(x) + 1, 1 - x);
      },
      u, bins);
}
