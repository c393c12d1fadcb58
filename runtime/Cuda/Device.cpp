#include "Device.h"
#include "Settings/Settings.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>

namespace axle::runtime {
namespace {

/// The shortest watchdog that we know of, that of Windows, allows two seconds.
constexpr double WatchdogLaunchMs = 400;

double launchLimit(bool HasWatchdog) {
  const char *Setting = setting("AXLE_MAX_LAUNCH_MS");
  if (!Setting)
    return HasWatchdog ? WatchdogLaunchMs : 0;
  const char *End = Setting + std::strlen(Setting);
  double Limit = -1;
  if (std::from_chars(Setting, End, Limit).ptr != End || !std::isfinite(Limit) || Limit < 0)
    throw error(errc::argument, std::string("AXLE_MAX_LAUNCH_MS is '") + Setting +
                                    "'; it must be a number of milliseconds, or 0 for no limit");
  return Limit;
}

} // namespace

Device::Device(const CudaApi &Api, int Ordinal) : Api(Api), Ordinal(Ordinal) {
  AXLE_CHECKED(Api, cuDeviceGet, &Handle, Ordinal);
  AXLE_CHECKED(Api, cuDriverGetVersion, &DriverVersion);
  int Count = 0;
  AXLE_CHECKED(Api, cuDeviceGetCount, &Count);
  HasPeers = Count > 1;
  Arch = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  MaxBlocks = attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  MaxSharedBytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  Multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  CacheBytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  ThreadsPerMultiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  // The groups of multiprocessors on a whole H100 are large enough for twice the portable size.
  constexpr std::uint32_t WholeHopper = 114;
  if (Arch >= format::FirstTargetWithClusters && Api.cuLaunchKernelEx)
    MaxClusterBlocks =
        PortableClusterBlocks * (Arch == 90 && Multiprocessors >= WholeHopper ? 2 : 1);
  MaxLaunchMs = launchLimit(attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0);

  // Shared with the CUDA runtime, and never released: the last release would reset it.
  AXLE_CHECKED(Api, cuDevicePrimaryCtxRetain, &Context, Handle);
  if (!attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
    return;

  ContextScope Scope(*this);
  CUmemPoolProps Properties{};
  Properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  Properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  Properties.location.id = Ordinal;
  AXLE_CHECKED(Api, cuMemPoolCreate, &Pool, &Properties);
  // By default a pool gives its spare memory back at every wait.
  cuuint64_t Keep = UINT64_MAX;
  AXLE_CHECKED(Api, cuMemPoolSetAttribute, Pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &Keep);
}

std::uint32_t Device::attribute(CUdevice_attribute Which) const {
  int Value = 0;
  AXLE_CHECKED(Api, cuDeviceGetAttribute, &Value, Which, Handle);
  return Value;
}

std::string Device::title() const {
  char Name[256] = {};
  AXLE_CHECKED(Api, cuDeviceGetName, Name, sizeof Name - 1, Handle);
  return Name + (" (cuda:" + std::to_string(Ordinal)) + ", sm_" + std::to_string(Arch) + ")";
}

CUdeviceptr Device::allocate(std::uint64_t Bytes, CUstream Stream) {
  if (Bytes == 0)
    return 0;
  CUdeviceptr Address = 0;
  auto Attempt = [&] {
    const CUresult Result = Pool ? Api.cuMemAllocFromPoolAsync(&Address, Bytes, Pool, Stream)
                                 : Api.cuMemAlloc_v2(&Address, Bytes);
    if (Result != CUDA_ERROR_OUT_OF_MEMORY)
      Api.check(Result, Pool ? "cuMemAllocFromPoolAsync" : "cuMemAlloc");
    return Result == CUDA_SUCCESS;
  };
  if (Attempt())
    return Address;

  if (Pool) {
    waitUntilIdle();
    freeLeftovers();
    AXLE_CHECKED(Api, cuMemPoolTrimTo, Pool, 0);
    if (Attempt())
      return Address;
  }
  std::size_t Free = 0, Total = 0;
  AXLE_CHECKED(Api, cuMemGetInfo_v2, &Free, &Total);
  throw error(errc::out_of_memory, "out of device memory: asked for " + std::to_string(Bytes) +
                                       " bytes, with " + std::to_string(Free) + " of " +
                                       std::to_string(Total) + " free");
}

void Device::free(CUdeviceptr Address, CUstream Stream) noexcept {
  if (!Address)
    return;
  if (!Pool || Api.cuMemFreeAsync(Address, Stream) != CUDA_SUCCESS)
    freeWhenIdle(Address);
}

void Device::freeWhenIdle(CUdeviceptr Address) noexcept {
  if (!Address)
    return;
  {
    std::lock_guard Guard(LeftoversLock);
    Leftovers.push_back(Address);
    HasLeftovers = true;
  }
  freeLeftovers();
}

void Device::freeLeftovers() noexcept {
  if (!HasLeftovers.load(std::memory_order_relaxed))
    return;
  std::lock_guard Guard(LeftoversLock);
  cleanUp(*this, [&] {
    waitUntilIdle();
    for (; !Leftovers.empty(); Leftovers.pop_back())
      if (Pool)
        AXLE_CHECKED(Api, cuMemFreeAsync, Leftovers.back(), reclaimer());
      else
        AXLE_CHECKED(Api, cuMemFree_v2, Leftovers.back());
    HasLeftovers = false;
  });
}

// cuCtxSynchronize would ruin every capture in the process, and nothing tells whether there is one.
// Unpinning memory waits for the same work, and leaves them alone.
void Device::waitUntilIdle() {
  void *Page = nullptr;
  AXLE_CHECKED(Api, cuMemHostAlloc, &Page, PinnedPageBytes, CU_MEMHOSTALLOC_DEVICEMAP);
  AXLE_CHECKED(Api, cuMemFreeHost, Page);
}

CUstream Device::reclaimer() {
  std::lock_guard Guard(ReclaimerLock);
  if (!Reclaimer)
    AXLE_CHECKED(Api, cuStreamCreate, &Reclaimer, CU_STREAM_NON_BLOCKING);
  return Reclaimer;
}

format::FaultRecord *Device::sharedFaultRecord() {
  std::lock_guard Guard(ReclaimerLock);
  if (!SharedFaults)
    SharedFaults = new (takePinnedPage()) format::FaultRecord{};
  return SharedFaults;
}

std::byte *Device::takePinnedPage() {
  std::lock_guard Guard(PagesLock);
  for (auto Spare = SparePages.begin(); Spare != SparePages.end(); ++Spare) {
    const CUresult State = Api.cuEventQuery(Spare->Done);
    if (State == CUDA_ERROR_NOT_READY)
      continue;
    Api.check(State, "cuEventQuery");
    AXLE_CHECKED(Api, cuEventDestroy_v2, Spare->Done);
    std::byte *Page = Spare->Page;
    SparePages.erase(Spare);
    return Page;
  }
  void *Page = nullptr;
  AXLE_CHECKED(Api, cuMemHostAlloc, &Page, PinnedPageBytes, CU_MEMHOSTALLOC_DEVICEMAP);
  return static_cast<std::byte *>(Page);
}

void Device::returnPinnedPage(std::byte *Page, CUevent Done) {
  std::lock_guard Guard(PagesLock);
  SparePages.push_back({Page, Done});
}

void Device::checkOwns(CUstream Handle) const {
  CUcontext Theirs = nullptr;
  AXLE_CHECKED(Api, cuStreamGetCtx, Handle, &Theirs);
  if (Theirs != Context)
    throw error(errc::argument,
                "the stream is not of the primary context of cuda:" + std::to_string(Ordinal));
}

} // namespace axle::runtime
