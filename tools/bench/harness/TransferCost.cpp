#include "TransferCost.h"

#include <axle/axle.h>

#include <numeric>

launch_times time_transfer(const gpu &device, bool is_upload) {
  constexpr std::size_t bytes = 1 << 30;
  std::vector<std::uint32_t> sent(bytes / sizeof(std::uint32_t)), back(sent.size());
  std::iota(sent.begin(), sent.end(), 0);
  axle::array<std::uint32_t> there(sent);
  axle::copy(there, back);
  if (back != sent)
    throw std::runtime_error("what came back differs from what was sent");

  const auto address = reinterpret_cast<CUdeviceptr>(there.data());
  auto time = [&](const auto &copy) {
    return time_on_host([&] {
      copy();
      DRIVER_CALL(device, cuStreamSynchronize, CU_STREAM_LEGACY);
    });
  };
  if (is_upload)
    return {time([&] { axle::copy(sent, there); }),
            time([&] { DRIVER_CALL(device, cuMemcpyHtoD_v2, address, sent.data(), bytes); })};
  return {time([&] { axle::copy(there, back); }),
          time([&] { DRIVER_CALL(device, cuMemcpyDtoH_v2, back.data(), address, bytes); })};
}
