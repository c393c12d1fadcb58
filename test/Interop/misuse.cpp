// What DLPack cannot express does not compile.
// REQUIRES: dlpack
// RUN: not %axlec -fsyntax-only -I %dlpack %s 2>&1 | FileCheck %s

#include <axle/dlpack.h>

struct point {
  float x, y;
};

void *misuse(int which, const axle::array<float> &fixed, std::shared_ptr<void> owner) {
  // CHECK-DAG: DLPack has types only for
  if (which == 0)
    return axle::to_dlpack(axle::array<point>(1));
  // CHECK-DAG: a DLManagedTensor cannot be read-only
  if (which == 1)
    return axle::to_dlpack<DLManagedTensor>(fixed, owner);
  // CHECK-DAG: this temporary would free the elements
  return axle::to_dlpack(axle::array<int>(1), owner);
}
