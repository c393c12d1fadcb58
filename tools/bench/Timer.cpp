#include "Timer.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <dlfcn.h>
#include <stdexcept>
#include <string_view>

template <class... As> void timer::call(const char *name, As... arguments) const {
  auto *function = reinterpret_cast<int (*)(As...)>(dlsym(driver_, name));
  if (!function)
    throw std::runtime_error(std::string("the driver has no ") + name);
  if (const int code = function(arguments...))
    throw std::runtime_error(name + (" failed with error " + std::to_string(code)));
}

static int chosen_device() {
  const char *setting = std::getenv("AXLE_DEVICE");
  const std::string_view name = setting ? setting : "";
  if (name == "cpu")
    throw std::runtime_error("timing needs a GPU, but AXLE_DEVICE is cpu");
  return name.starts_with("cuda:") ? std::stoi(std::string(name.substr(5))) : 0;
}

timer::timer() : driver_(dlopen("libcuda.so.1", RTLD_NOW)) {
  if (!driver_)
    throw std::runtime_error("timing needs a GPU, but there is no NVIDIA driver");
  int device = 0;
  void *context = nullptr;
  char name[256] = "";
  call("cuInit", 0u);
  call("cuDeviceGet", &device, chosen_device());
  call("cuDeviceGetName", name, int{sizeof name}, device);
  call("cuDevicePrimaryCtxRetain", &context, device);
  call("cuCtxSetCurrent", context);
  call("cuEventCreate", &start_, 0u);
  call("cuEventCreate", &stop_, 0u);
  device_name_ = name;
}

timer::~timer() {
  if (auto *destroy = reinterpret_cast<int (*)(void *)>(dlsym(driver_, "cuEventDestroy_v2"))) {
    destroy(start_);
    destroy(stop_);
  }
}

double timer::microseconds(const std::function<void()> &work, int calls) const {
  void *const default_stream = nullptr;
  work();
  work();
  std::array<float, 7> milliseconds{};
  for (float &batch : milliseconds) {
    call("cuEventRecord", start_, default_stream);
    for (int i = 0; i < calls; ++i)
      work();
    call("cuEventRecord", stop_, default_stream);
    call("cuEventSynchronize", stop_);
    call("cuEventElapsedTime", &batch, start_, stop_);
  }
  std::ranges::sort(milliseconds);
  return 1e3 * milliseconds[milliseconds.size() / 2] / calls;
}
