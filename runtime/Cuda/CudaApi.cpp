#include "CudaApi.h"
#include "Settings/Settings.h"

#include <cstdlib>
#include <dlfcn.h>

namespace axle::runtime {

std::string nameOfCuda(int Version) {
  return "CUDA " + std::to_string(Version / 1000) + "." + std::to_string(Version % 1000 / 10);
}

CudaApi CudaApi::open() {
  const char *Path = setting("AXLE_DRIVER", "libcuda.so.1");
  // Never closed, since static destructors may still call it.
  void *Library = dlopen(Path, RTLD_NOW | RTLD_LOCAL);
  if (!Library)
    throw error(errc::no_device, std::string("no NVIDIA driver (") + dlerror() + ")");

  CudaApi Api;
  const char *Missing = nullptr;
  auto Load = [&]<typename Pointer>(Pointer &Function, const char *Name) {
    Function = reinterpret_cast<Pointer>(dlsym(Library, Name));
    Missing = Function ? Missing : Name;
  };
#define AXLE_LOAD(Name) Load(Api.Name, #Name);
  AXLE_DRIVER_FUNCTIONS(AXLE_LOAD)
#undef AXLE_LOAD
#define AXLE_LOAD(Name)                                                                            \
  Load(Api.Name.Function, #Name);                                                                  \
  Api.Name.ExchangeMode = Api.cuThreadExchangeStreamCaptureMode;
  AXLE_RELAXED_DRIVER_FUNCTIONS(AXLE_LOAD)
#undef AXLE_LOAD
#define AXLE_LOAD(Name) Api.Name = reinterpret_cast<decltype(Api.Name)>(dlsym(Library, #Name));
  AXLE_OPTIONAL_DRIVER_FUNCTIONS(AXLE_LOAD)
#undef AXLE_LOAD

  // Without a GPU, the driver's age does not matter.
  const CUresult Started = Api.cuInit ? Api.cuInit(0) : CUDA_SUCCESS;
  if (Started == CUDA_ERROR_STUB_LIBRARY)
    throw error(errc::no_device, std::string("no NVIDIA driver (") + Path + " is a stub)");
  if (Started == CUDA_ERROR_NO_DEVICE)
    throw error(errc::no_device, "no GPU");
  if (Missing) {
    int Version = 0;
    const bool IsKnown = Api.cuDriverGetVersion && Api.cuDriverGetVersion(&Version) == CUDA_SUCCESS;
    throw error(errc::driver, std::string(Path) + " lacks " + Missing +
                                  (IsKnown ? ", being for " + nameOfCuda(Version) : "") +
                                  "; Axle needs a driver for CUDA 11.4 or later");
  }
  Api.check(Started, "cuInit");
  return Api;
}

int CudaApi::deviceHolding(CUdeviceptr Address) const {
  CUpointer_attribute Which[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned Type = 0, IsManaged = 0;
  int Ordinal = -1;
  void *Answers[] = {&Type, &IsManaged, &Ordinal};
  AXLE_CHECKED(*this, cuPointerGetAttributes, 3, Which, Answers, Address);
  return Type == CU_MEMORYTYPE_DEVICE && !IsManaged && Ordinal >= 0 ? Ordinal : -1;
}

std::string CudaApi::explain(CUresult Result, const char *Call) const {
  const char *Name = nullptr, *Meaning = nullptr;
  std::string Text = std::string(Call) + " failed: ";
  if (cuGetErrorName(Result, &Name) == CUDA_SUCCESS && Name)
    Text += Name;
  else
    Text += "error " + std::to_string(Result);
  if (cuGetErrorString(Result, &Meaning) == CUDA_SUCCESS && Meaning)
    Text += std::string(" (") + Meaning + ")";
  return Text;
}

void CudaApi::fail(CUresult Result, const char *Call) const {
  const errc Code = Result == CUDA_ERROR_OUT_OF_MEMORY             ? errc::out_of_memory
                    : Result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ? errc::out_of_resources
                                                                   : errc::driver;
  throw error(Code, explain(Result, Call));
}

} // namespace axle::runtime
