// The memory of a launch whose caller has an allocator of its own.
#pragma once

#include <axle/detail/region.h>

#include <cstdint>

namespace axle::runtime {

/// The launch frees nothing that it gets here.
class Lender {
public:
  virtual std::byte *result(std::uint32_t Index, const detail::region &Layout) = 0;
  /// Device memory, in the order of the launch's stream. With 0 the launch takes its own.
  virtual std::uint64_t scratch(std::uint64_t Bytes) = 0;

  bool ValuesAreOnDevice = false;

protected:
  ~Lender() = default;
};

} // namespace axle::runtime
