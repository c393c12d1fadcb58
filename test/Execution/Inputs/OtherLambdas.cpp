#include "OtherLambdas.h"

std::vector<float> from_the_other_file(const std::vector<float> &x) {
  return {scaled_total<3>(x), scaled_total<4>(x), range_of(x)};
}
