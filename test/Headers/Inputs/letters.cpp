#include <axle/axle.h>
#include <axle/complex.h>
#include <axle/dlpack.h>
#include <axle/graphics.h>
#include <axle/io.h>

#ifndef N
#define N 0
#endif

AXLE_KERNEL float spread(axle::in<float> values) { return axle::var(axle::cumsum(values)) * N; }

int main() {
  const std::vector<float> values{1, 2, 2, 2};
  const axle::description what = axle::describe<spread>(values);
  const bool is_described = what.to_string().starts_with("kernel 'spread'") &&
                            what.stages.empty() == (axle::device_count() == 0);
  const float total = axle::launch([](auto each) { return sum(each); }, values);
  return axle::launch<spread>(values) == 15 && total == 7 && is_described &&
                 axle::module().kernels().empty()
             ? 0
             : 1;
}
