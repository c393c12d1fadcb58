#include "LaunchCost.h"

#include <axle/axle.h>

#include <chrono>

namespace ax = axle;

namespace kernels {

AXLE_KERNEL void accumulate(float a, ax::in<float> x, ax::inout<float> y) { y = a * x + y; }

} // namespace kernels

namespace {

constexpr char empty_kernel[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry empty(.param .f32 a, .param .u64 x, .param .u64 y, .param .u64 n) { ret; }
)";

/// A batch fits in the driver's queue, so no call waits for the GPU.
constexpr int calls_in_batch = 200, batches = 41;

template <class F> double host_microseconds(F launch) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls_in_batch; ++i)
    launch();
  const std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - start;
  return spent.count() / calls_in_batch;
}

/// Leaves the thread without a current context, as it is in a program that uses only Axle.
class without_context {
public:
  explicit without_context(const gpu &device)
      : push_(DRIVER_FUNCTION(device, cuCtxPushCurrent_v2)) {
    DRIVER_CALL(device, cuCtxPopCurrent_v2, &context_);
  }
  ~without_context() { push_(context_); }
  without_context(const without_context &) = delete;
  without_context &operator=(const without_context &) = delete;

private:
  decltype(&cuCtxPushCurrent_v2) push_;
  CUcontext context_ = nullptr;
};

} // namespace

launch_times time_launches(const gpu &device) {
  float a = 1;
  ax::index_t n = 256;
  ax::array<float> x(std::vector<float>(n, 1)), y(n);
  float *x_address = x.data(), *y_address = y.data();
  void *parameters[] = {&a, static_cast<void *>(&x_address), static_cast<void *>(&y_address), &n};

  CUmodule module = nullptr;
  CUfunction function = nullptr;
  DRIVER_CALL(device, cuModuleLoadDataEx, &module, empty_kernel, 0, nullptr, nullptr);
  DRIVER_CALL(device, cuModuleGetFunction, &function, module, "empty");
  const auto launch_kernel = DRIVER_FUNCTION(device, cuLaunchKernel);

  std::vector<double> axle, bare;
  for (int batch = 0; batch < batches; ++batch) {
    bare.push_back(host_microseconds([&] {
      device.check(launch_kernel(function, 1, 1, 1, n, 1, 1, 0, nullptr, parameters, nullptr),
                   "cuLaunchKernel");
    }));
    DRIVER_CALL(device, cuCtxSynchronize, );
    {
      const without_context plain(device);
      axle.push_back(host_microseconds([&] { ax::launch<kernels::accumulate>(a, x, y); }));
    }
    DRIVER_CALL(device, cuCtxSynchronize, );
  }
  DRIVER_CALL(device, cuModuleUnload, module);
  if (y.to_vector() != std::vector<float>(n, calls_in_batch * batches))
    throw std::runtime_error("the launches did not each add 1");
  return {timing::of(std::move(axle)), timing::of(std::move(bare))};
}

timing time_cpu_launches() {
  const ax::index_t n = 100;
  ax::array<float> x(std::vector<float>(n, 1)), y(n);
  const timing time = time_on_host([&] { ax::launch<kernels::accumulate>(1, x, y); });
  if (y.to_vector().back() < 1)
    throw std::runtime_error("the launches added nothing");
  return time;
}
