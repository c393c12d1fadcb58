// The entry points for modules, functions and launches.

#include "Driver.h"

using namespace axle::sim;

namespace {

constexpr uint64_t MaxParameterBytes = 4096;
/// No registers are allocated here; this many never limit occupancy.
constexpr int NominalRegisters = 32;

/// A log's capacity travels in its option's pointer slot, and is overwritten with its length.
void writeLog(std::span<CUjit_option> Options, void **Values, CUjit_option BufferOption,
              CUjit_option SizeOption, std::string_view Text) {
  auto Buffer = std::ranges::find(Options, BufferOption);
  auto Size = std::ranges::find(Options, SizeOption);
  if (Buffer == Options.end() || Size == Options.end())
    return;
  void *&SizeSlot = Values[Size - Options.begin()];
  auto Capacity = static_cast<unsigned>(reinterpret_cast<uintptr_t>(SizeSlot));
  if (Capacity == 0)
    return;
  auto *Log = static_cast<char *>(Values[Buffer - Options.begin()]);
  size_t Length = Text.copy(Log, Capacity - 1);
  Log[Length] = '\0';
  SizeSlot = reinterpret_cast<void *>(Length);
}

template <typename Body> CUresult callOnFunction(const char *Name, CUfunction Handle, Body Run) {
  return callInContext(Name, [&](Context &) {
    Function *Found = driver().Functions.find(Handle);
    return Found ? Run(*Found) : CUDA_ERROR_INVALID_HANDLE;
  });
}

uint64_t parameterBytes(const Kernel &Code) {
  return Code.Parameters.empty() ? 0 : Code.Parameters.back().Begin + Code.Parameters.back().Size;
}

bool fits(const Function &F, unsigned Blocks, unsigned Threads, unsigned SharedBytes) {
  const Kernel &Code = *F.Code;
  return 0 < Blocks && Blocks <= settings().MaxGrid && 0 < Threads && Threads <= Code.MaxThreads &&
         (!Code.RequiredThreads || Threads == Code.RequiredThreads) &&
         SharedBytes <= F.MaxSharedBytes && parameterBytes(Code) <= MaxParameterBytes;
}

std::vector<std::byte> packArguments(const Kernel &Code, void **Arguments) {
  std::vector<std::byte> Packed(parameterBytes(Code));
  for (Extent Slot : Code.Parameters)
    std::copy_n(static_cast<std::byte *>(*Arguments++), Slot.Size, Packed.data() + Slot.Begin);
  return Packed;
}

} // namespace

CUresult cuModuleLoadDataEx(CUmodule *Handle, const void *Image, unsigned OptionCount,
                            CUjit_option *Options, void **Values) {
  return callInContext(__func__, [&](Context &Current) {
    if (!Handle || !Image || (OptionCount && (!Options || !Values)))
      return CUDA_ERROR_INVALID_VALUE;
    auto Code = std::make_shared<HostModule>();
    std::string Log;
    CUresult Result = Code->load(static_cast<const char *>(Image), Log);
    std::span Given(Options, OptionCount);
    writeLog(Given, Values, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    writeLog(Given, Values, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, Log);
    if (Result)
      return Result;

    LoadedModule Loaded;
    for (const Kernel &K : Code->kernels())
      Loaded.Functions[K.Name] =
          driver().Functions.add({&Current, {Code, &K}, settings().DefaultSharedBytes});
    return give(Handle, driver().Modules.add(std::move(Loaded)));
  });
}

CUresult cuModuleUnload(CUmodule Handle) {
  return callInContext(__func__, [&](Context &) {
    if (LoadedModule *Loaded = driver().Modules.find(Handle))
      for (const auto &[Name, F] : Loaded->Functions)
        driver().Functions.remove(F);
    return driver().Modules.remove(Handle);
  });
}

CUresult cuModuleGetFunction(CUfunction *Handle, CUmodule Module, const char *Name) {
  return callInContext(__func__, [&](Context &) {
    LoadedModule *Loaded = driver().Modules.find(Module);
    if (!Loaded)
      return CUDA_ERROR_INVALID_HANDLE;
    if (!Name)
      return CUDA_ERROR_INVALID_VALUE;
    auto Found = Loaded->Functions.find(Name);
    return Found == Loaded->Functions.end() ? CUDA_ERROR_NOT_FOUND : give(Handle, Found->second);
  });
}

CUresult cuFuncGetAttribute(int *Value, CUfunction_attribute Attribute, CUfunction Handle) {
  return callOnFunction(__func__, Handle, [&](Function &F) {
    switch (Attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return give(Value, F.Code->MaxThreads);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return give(Value, F.MaxSharedBytes);
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return give(Value, NominalRegisters);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return give(Value, settings().Arch);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return give(Value, 0);
    default:
      return CUDA_ERROR_INVALID_VALUE;
    }
  });
}

CUresult cuFuncSetAttribute(CUfunction Handle, CUfunction_attribute Attribute, int Value) {
  return callOnFunction(__func__, Handle, [&](Function &F) {
    if (Attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
      return CUDA_SUCCESS;
    if (Attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        static_cast<unsigned>(Value) > settings().OptInSharedBytes)
      return CUDA_ERROR_INVALID_VALUE;
    F.MaxSharedBytes = Value;
    return CUDA_SUCCESS;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks, CUfunction Handle, int Threads,
                                                     size_t SharedBytes) {
  return callOnFunction(__func__, Handle, [&](Function &F) {
    if (Threads <= 0)
      return CUDA_ERROR_INVALID_VALUE;
    bool Launchable =
        static_cast<unsigned>(Threads) <= F.Code->MaxThreads && SharedBytes <= F.MaxSharedBytes;
    return give(Blocks, Launchable ? settings().occupancy(Threads, SharedBytes) : 0);
  });
}

CUresult cuLaunchKernel(CUfunction Handle, unsigned Blocks, unsigned GridY, unsigned GridZ,
                        unsigned Threads, unsigned BlockY, unsigned BlockZ, unsigned SharedBytes,
                        CUstream Stream, void **Arguments, void **Extra) {
  return callOnStream(__func__, Stream, [&](Context &Current, Queue &Target) {
    Function *F = driver().Functions.find(Handle);
    if (!F || F->Owner != &Current)
      return CUDA_ERROR_INVALID_HANDLE;
    if (Extra)
      return CUDA_ERROR_NOT_SUPPORTED;
    if (GridY != 1 || GridZ != 1 || BlockY != 1 || BlockZ != 1 ||
        !fits(*F, Blocks, Threads, SharedBytes) || (!Arguments && !F->Code->Parameters.empty()))
      return CUDA_ERROR_INVALID_VALUE;

    Launch Work{.Code = F->Code,
                .Arguments = packArguments(*F->Code, Arguments),
                .Blocks = Blocks,
                .Threads = Threads,
                .SharedBytes = SharedBytes,
                .Device = Current.Device,
                .Seed = driver().Seeds.next()};
    Current.Work.enqueue(Target,
                         [Work = std::move(Work)] { return execute(Work, driver().Memory); });
    return CUDA_SUCCESS;
  });
}
