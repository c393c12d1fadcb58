#include "library.h"

int take(axle::stream &on, axle::array<int> given) {
  on.synchronize();
  return given.to_vector()[0];
}
