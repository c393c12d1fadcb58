#include "library.h"

int take(axle::stream &on, axle::array<int> given) {
  axle::array<int> picked(1);
  on.launch<pick>(given, 0, picked);
  on.synchronize();
  return picked.to_vector()[0];
}
