#include "Chooser.h"

namespace axle::runtime {

StageCall chooseCall(const format::Stage &, std::span<const std::int64_t>,
                     std::span<const std::uint64_t>, std::span<std::uint64_t>) {
  return {};
}

} // namespace axle::runtime
