#include "Gpu.h"

#include <cstdlib>
#include <dlfcn.h>

static std::string setting(const char *name, const char *otherwise) {
  const char *value = std::getenv(name);
  return value && *value ? value : otherwise;
}

gpu::gpu() : library_(dlopen(setting("AXLE_DRIVER", "libcuda.so.1").c_str(), RTLD_NOW)) {
  const std::string chosen = setting("AXLE_DEVICE", "cuda");
  if (!chosen.starts_with("cuda"))
    throw std::runtime_error("AXLE_DEVICE is " + chosen);
  if (!library_)
    throw std::runtime_error("there is no NVIDIA driver");
  CUdevice device = 0;
  CUcontext context = nullptr;
  char name[256] = "";
  DRIVER_CALL(*this, cuInit, 0);
  DRIVER_CALL(*this, cuDeviceGet, &device,
              chosen.starts_with("cuda:") ? std::stoi(chosen.substr(5)) : 0);
  DRIVER_CALL(*this, cuDeviceGetName, name, sizeof name, device);
  DRIVER_CALL(*this, cuDevicePrimaryCtxRetain, &context, device);
  DRIVER_CALL(*this, cuCtxPushCurrent_v2, context);
  std::size_t free = 0;
  DRIVER_CALL(*this, cuMemGetInfo_v2, &free, &memory_bytes_);
  name_ = name;
}

bool gpu::is_usable() const { return DRIVER_FUNCTION(*this, cuCtxSynchronize)() == CUDA_SUCCESS; }

void gpu::check(CUresult result, const char *symbol) const {
  if (result == CUDA_SUCCESS)
    return;
  const char *error = nullptr;
  DRIVER_FUNCTION(*this, cuGetErrorName)(result, &error);
  throw std::runtime_error(std::string(symbol) +
                           " failed: " + (error ? error : "error " + std::to_string(result)));
}

void *gpu::address(const char *symbol) const {
  if (void *function = dlsym(library_, symbol))
    return function;
  throw std::runtime_error(std::string("the driver has no ") + symbol);
}
