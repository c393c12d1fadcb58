#include "Device.h"

namespace axle::runtime {

Device::Device(const Driver &Api, int Ordinal) : Api(Api) {
  CUdevice Handle = 0;
  AXLE_CHECKED(Api, cuDeviceGet, &Handle, Ordinal);
  AXLE_CHECKED(Api, cuDriverGetVersion, &DriverVersion);
  auto Attribute = [&](CUdevice_attribute Which) {
    int Value = 0;
    AXLE_CHECKED(Api, cuDeviceGetAttribute, &Value, Which, Handle);
    return static_cast<std::uint32_t>(Value);
  };
  Arch = 10 * Attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         Attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  MaxBlocks = Attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  MaxSharedBytes = Attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);

  // Shared with the CUDA runtime, and never released: the last release would reset it.
  AXLE_CHECKED(Api, cuDevicePrimaryCtxRetain, &Context, Handle);
  if (!Attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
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
    Api.check(Api.cuCtxSynchronize(), "cuCtxSynchronize");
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
  if (Pool)
    Api.cuMemFreeAsync(Address, Stream);
  else if (Api.cuStreamSynchronize(Stream) == CUDA_SUCCESS)
    Api.cuMemFree_v2(Address);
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

} // namespace axle::runtime
