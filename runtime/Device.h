// One GPU: its context, its limits and its memory.
#pragma once

#include "Driver.h"

#include <cstdint>
#include <mutex>
#include <vector>

namespace axle::runtime {

/// Methods that call the driver need a `ContextScope`.
class Device {
public:
  static constexpr std::size_t PinnedPageBytes = 4096;

  Device(const Driver &Api, int Ordinal);

  /// Exactly \p Bytes, usable in the order of \p Stream, or 0 for none. If memory runs out, waits
  /// for the device, trims the pool and tries once more.
  CUdeviceptr allocate(std::uint64_t Bytes, CUstream Stream);

  /// Frees in the order of \p Stream. It can only fail once the context is lost, and the memory
  /// with it.
  void free(CUdeviceptr Address, CUstream Stream) noexcept;

  /// Host memory that kernels can write, at the same address.
  std::byte *takePinnedPage();

  /// Takes over \p Done, and reuses the page once that event has happened.
  void returnPinnedPage(std::byte *Page, CUevent Done);

  const Driver Api;
  CUcontext Context = nullptr;
  int DriverVersion = 0;
  std::uint32_t Arch = 0; // as in 90 for sm_90
  std::uint32_t MaxBlocks = 0;
  std::uint32_t MaxSharedBytes = 0;

private:
  struct SparePage {
    std::byte *Page;
    CUevent Done;
  };

  CUmemoryPool Pool = nullptr; // null if the device has none
  // Pinning takes a millisecond and unpinning waits for the device, so pages are kept.
  std::mutex PagesLock;
  std::vector<SparePage> SparePages;
};

/// Makes the device's context current, and leaves the caller's as it was.
class ContextScope {
public:
  explicit ContextScope(const Device &Gpu) : Api(Gpu.Api) {
    CUcontext Current = nullptr;
    AXLE_CHECKED(Api, cuCtxGetCurrent, &Current);
    Pushed = Current != Gpu.Context;
    if (Pushed)
      AXLE_CHECKED(Api, cuCtxPushCurrent_v2, Gpu.Context);
  }
  ~ContextScope() {
    CUcontext Popped = nullptr;
    if (Pushed)
      Api.cuCtxPopCurrent_v2(&Popped);
  }
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;

private:
  const Driver &Api;
  bool Pushed = false;
};

} // namespace axle::runtime
