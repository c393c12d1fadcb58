// One GPU: its context, its limits and its memory.
#pragma once

#include "CudaApi.h"
#include "PinnedPieces.h"

#include "Format/Image.h"

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

namespace axle::runtime {

/// Methods that call the driver need a `ContextScope`.
class Device {
public:
  static constexpr std::size_t PinnedPageBytes = 4096;
  /// Every GPU that has clusters takes this many blocks in one.
  static constexpr std::uint32_t PortableClusterBlocks = 8;

  Device(const CudaApi &Api, int Ordinal);

  /// Exactly \p Bytes, usable in the order of \p Stream, or 0 for none. If memory runs out, waits
  /// for the device, trims the pool and tries once more.
  CUdeviceptr allocate(std::uint64_t Bytes, CUstream Stream);

  /// Frees in the order of \p Stream, or if that fails, when the device is idle.
  void free(CUdeviceptr Address, CUstream Stream) noexcept;

  /// Frees memory that work on any stream may still use. Needs no `ContextScope`. If the driver
  /// fails, `freeLeftovers` tries again.
  void freeWhenIdle(CUdeviceptr Address) noexcept;
  void freeLeftovers() noexcept;

  /// Frees what several streams used, so that none of them has to wait for the others.
  CUstream reclaimer();

  /// Waits for the work so far on all streams, and harms no capture.
  void waitUntilIdle();

  /// Throws unless the stream is of the primary context.
  void checkOwns(CUstream Handle) const;

  /// Where graphs that other code replays record a fault, which any stream's wait then reports.
  format::FaultRecord *sharedFaultRecord();
  format::FaultRecord *sharedFaultRecordIfAny() const { return SharedFaults; }

  std::uint32_t attribute(CUdevice_attribute Which) const;

  /// As in "NVIDIA H100 PCIe (cuda:0, sm_90)".
  std::string title() const;

  /// Host memory that kernels can write, at the same address.
  std::byte *takePinnedPage();

  /// Takes over \p Done, and reuses the page once that event has happened.
  void returnPinnedPage(std::byte *Page, CUevent Done);

  /// Whether code for this target can be launched to start before the grid before it has ended.
  /// Drivers before CUDA 12.3 cannot keep that in a graph.
  bool startsEarly(std::uint32_t Target) const {
    return Target >= format::FirstTargetToStartEarly && DriverVersion >= 12030 &&
           Api.cuLaunchKernelEx;
  }
  bool hasConditionalNodes() const { return DriverVersion >= 12040; }

  const CudaApi Api;
  const int Ordinal;
  PinnedPieces Pinned{Api};
  CUcontext Context = nullptr;
  int DriverVersion = 0;
  bool HasPeers = false;  // other GPUs
  std::uint32_t Arch = 0; // as in 90 for sm_90
  std::uint32_t MaxBlocks = 0;
  std::uint32_t MaxSharedBytes = 0;
  std::uint32_t MaxClusterBlocks = 1;
  std::uint32_t Multiprocessors = 0;
  std::uint32_t CacheBytes = 0; // of L2
  std::uint32_t ThreadsPerMultiprocessor = 0;
  double MaxLaunchMs = 0; // 0 if a launch may take any time

private:
  struct SparePage {
    std::byte *Page;
    CUevent Done;
  };

  CUdevice Handle = 0;
  CUmemoryPool Pool = nullptr; // null if the device has none
  std::mutex ReclaimerLock;
  CUstream Reclaimer = nullptr;
  std::mutex LeftoversLock;
  std::vector<CUdeviceptr> Leftovers;
  std::atomic<bool> HasLeftovers = false;
  std::atomic<format::FaultRecord *> SharedFaults = nullptr;
  // Pinning takes a millisecond and unpinning waits for the device, so pages are kept.
  std::mutex PagesLock;
  std::vector<SparePage> SparePages;
};

/// Makes the device's context current, and leaves the caller's as it was.
class ContextScope {
public:
  explicit ContextScope(const Device &Gpu) : ContextScope(Gpu.Api, Gpu.Context) {}
  ContextScope(const CudaApi &Api, CUcontext Wanted) : Api(Api) {
    CUcontext Current = nullptr;
    AXLE_CHECKED(Api, cuCtxGetCurrent, &Current);
    Pushed = Current != Wanted;
    if (Pushed)
      AXLE_CHECKED(Api, cuCtxPushCurrent_v2, Wanted);
  }
  ~ContextScope() {
    CUcontext Popped = nullptr;
    if (Pushed)
      Api.cuCtxPopCurrent_v2(&Popped);
  }
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;

private:
  const CudaApi &Api;
  bool Pushed = false;
};

/// For destructors. An error there means that the driver is shutting down, or has a lasting error
/// that the next call will report. Says whether all went well.
template <typename Action> bool cleanUp(const Device &Gpu, Action Run) noexcept {
  try {
    ContextScope Scope(Gpu);
    Run();
    return true;
  } catch (const error &) {
    return false;
  }
}

} // namespace axle::runtime
