// The memory of arrays, and which streams have used each.
#pragma once

#include "Stream.h"
#include "Strides.h"

#include <map>

namespace axle::runtime {

/// Allocations are found by address, so a view made from `array::data` is tracked like the array.
/// Memory that came from elsewhere is its owner's to order. Methods need a `ContextScope`.
class Allocations {
public:
  explicit Allocations(Device &Gpu) : Gpu(Gpu) {}

  /// Whatever \p Home does before another stream first uses the memory counts as initialising it.
  CUdeviceptr allocate(std::uint64_t Bytes, Stream &Home);

  /// The memory is reused only after the work so far of every stream that has used it.
  void free(CUdeviceptr Address);

  /// Call before queuing work on the elements. Throws if they leave their allocation.
  void use(const region &Elements, Stream &User, bool Writes);

  /// Waits for the streams other than \p Reader that wrote the elements' allocation, and throws
  /// their faults. Call outside any turn.
  void joinWriters(const region &Elements, const Stream &Reader);

private:
  struct Use {
    std::shared_ptr<Stream> By;
    bool Wrote;
  };
  struct Allocation {
    ByteRange Range;
    std::vector<Use> Uses; // the first is the home stream's
  };

  Allocation *find(const region &Elements);
  CUstream reclaimer();

  Device &Gpu;
  std::mutex Lock;
  std::map<CUdeviceptr, Allocation, std::greater<>> ByAddress;
  /// Frees what several streams used, so that none of them has to wait for the others.
  CUstream Reclaimer = nullptr;
};

} // namespace axle::runtime
