#include "library.h"
#include <cstdio>

int main() {
  axle::stream on;
  std::printf("%d %d %d\n", axle::launch<digits>(), axle::launch<second>(), take(on, make(on, 1)));
  try {
    take(on, make(on, 5));
  } catch (const axle::error &failure) {
    std::puts(failure.what());
  }
}
