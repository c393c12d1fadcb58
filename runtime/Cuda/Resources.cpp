#include "Resources.h"

namespace axle::runtime {

FunctionLimits::FunctionLimits(const Device &Gpu, CUfunction Function)
    : Gpu(Gpu), Function(Function), MaxThreads(attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)),
      Registers(attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)),
      StaticSharedBytes(attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)),
      AdmittedSharedBytes(attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) {}

std::uint32_t FunctionLimits::attribute(CUfunction_attribute Which) const {
  int Value = 0;
  AXLE_CHECKED(Gpu.Api, cuFuncGetAttribute, &Value, Which, Function);
  return Value;
}

void FunctionLimits::admit(BlockShape Block) {
  if (Block.Threads > MaxThreads)
    throw error(errc::out_of_resources, explainThreads(Block));
  if (Block.SharedBytes > Gpu.MaxSharedBytes - StaticSharedBytes)
    throw error(errc::out_of_resources, explainSharedMemory(Block));
  if (Block.SharedBytes <= AdmittedSharedBytes)
    return;
  AXLE_CHECKED(Gpu.Api, cuFuncSetAttribute, Function,
               CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               static_cast<int>(Block.SharedBytes));
  AdmittedSharedBytes = Block.SharedBytes;
}

std::string FunctionLimits::explainThreads(BlockShape Block) const {
  return "a block needs " + std::to_string(Block.Threads) + " threads, and at " +
         std::to_string(Registers) + " registers each this GPU allows " +
         std::to_string(MaxThreads);
}

std::string FunctionLimits::explainSharedMemory(BlockShape Block) const {
  return "a block needs " + std::to_string(StaticSharedBytes + Block.SharedBytes) +
         " bytes of shared memory, and this GPU allows " + std::to_string(Gpu.MaxSharedBytes);
}

void failLaunch(const Device &Gpu, CUresult Result, CUfunction Function, BlockShape Block) {
  const std::string Text = Gpu.Api.explain(Result, "cuLaunchKernel");
  if (Result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
    const FunctionLimits Limits(Gpu, Function);
    throw error(errc::out_of_resources, Text + ": " + Limits.explainThreads(Block) + "; " +
                                            Limits.explainSharedMemory(Block));
  }
  // The driver sets aside local memory at a kernel's first launch.
  if (Result == CUDA_ERROR_OUT_OF_MEMORY) {
    const std::uint64_t Each =
        FunctionLimits(Gpu, Function).attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    std::size_t Free = 0, Total = 0;
    AXLE_CHECKED(Gpu.Api, cuMemGetInfo_v2, &Free, &Total);
    throw error(errc::out_of_memory,
                Text + ": its threads need " +
                    std::to_string(Each * Gpu.Multiprocessors * Gpu.ThreadsPerMultiprocessor) +
                    " bytes of local memory, with " + std::to_string(Free) + " free");
  }
  throw error(errc::driver, Text);
}

} // namespace axle::runtime
