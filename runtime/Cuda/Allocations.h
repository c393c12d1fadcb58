// The memory of arrays on all GPUs, and which streams have used each.
#pragma once

#include "Memory/Strides.h"
#include "Stream.h"

#include <map>

namespace axle::runtime {

/// Allocations are found by address, so a view made from `array::data` is tracked like the array.
/// Memory that came from elsewhere is its owner's to order. Methods that take a stream need a
/// `ContextScope` for its device.
class Allocations {
public:
  /// Other streams' first use waits for what \p Home has done by then. With \p Initialises, that
  /// counts as writing the memory.
  CUdeviceptr allocate(std::uint64_t Bytes, Stream &Home, bool Initialises = true);

  /// Checks the elements as `use` does, and makes their allocation need one more `free`. Returns
  /// all of it, which is empty for memory from elsewhere.
  ByteRange hold(const region &Elements, const Device &Gpu);

  /// The memory is reused only after the work so far of every stream that has used it.
  void free(CUdeviceptr Address) noexcept;

  /// Call before queuing work on the elements. Throws if they leave their allocation, or if they
  /// are on another device than \p Gpu.
  void use(const region &Elements, const Device &Gpu, Stream &User, bool Writes);

  /// The same for an allocation that is held.
  void use(CUdeviceptr Address, Stream &User, bool Writes);

  /// Other code uses the allocation around \p Address on this stream, or with null on any.
  void lend(CUdeviceptr Address, CUstream Consumer);

  /// Of the allocation around \p Address, if there is one.
  const Device *homeOf(CUdeviceptr Address);
  std::vector<std::shared_ptr<Stream>> usersOf(CUdeviceptr Address, bool OnlyWriters);

private:
  struct Use {
    std::shared_ptr<Stream> By;
    bool Wrote;
  };
  struct Allocation {
    Device &gpu() const { return Uses.front().By->Gpu; }
    void addUse(Stream &User, bool Writes);

    ByteRange Range;
    std::vector<Use> Uses; // the first is the home stream's
    int Holders = 1;       // the array, and graphs
    std::vector<CUstream> Consumers{};
  };

  Allocation *find(CUdeviceptr Address);
  Allocation *findChecked(const region &Elements, const Device &Gpu);
  /// Says whether the free could be queued after all uses.
  static bool freeInOrder(const Allocation &Freed);

  std::mutex Lock;
  std::map<CUdeviceptr, Allocation, std::greater<>> ByAddress;
};

Allocations &allocations();

} // namespace axle::runtime
