#include "library.h"

static_assert(maker_EXPORTS);

void pick(axle::in<int> x, int at, axle::out<int> y) { y = x[axle::iota(1) + at] + 7; }

axle::array<int> make(axle::stream &on, int at) {
  axle::array<int> x(2), y(1);
  on.launch<pick>(x, at, y);
  return y;
}
