// The entry points for modules, functions and launches.

#include "Driver.h"

#include <cstdio>

using namespace axle::sim;

namespace {

constexpr uint64_t MaxParameterBytes = 32764;
constexpr uint64_t WatchdogNanoseconds = 2'000'000'000;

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

/// Why the simulator cannot load an image, before it looks at its PTX.
CUresult screenImage(std::string_view Image, std::string &Log) {
  if (Image.starts_with("\177ELF")) {
    Log = "the simulated device runs no machine code";
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  }
  if (Image.find(DeviceRuntimeSymbol) == std::string_view::npos)
    return CUDA_SUCCESS;
  Log = "Unresolved extern function '" + std::string(DeviceRuntimeSymbol) + "'";
  return CUDA_ERROR_INVALID_PTX;
}

/// Grids never overlap here, so one that would race with the grid before it is refused instead.
CUresult admit(const CUlaunchAttribute &Wish, const Kernel &Code, const Queue &Target) {
  if (Wish.id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
    return CUDA_ERROR_NOT_SUPPORTED;
  if (!Wish.value.programmaticStreamSerializationAllowed)
    return CUDA_SUCCESS;
  if (Target.Captured && settings().DriverVersion < 12030)
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (!Code.WaitsAtStart) {
    std::fprintf(stderr, "axle-sim: %s: may start early, but does not wait\n", Code.Name.c_str());
    return CUDA_ERROR_LAUNCH_FAILED;
  }
  ++driver().EarlyStarts;
  return CUDA_SUCCESS;
}

CUresult run(Context &Current, const Launch &Work, uint64_t Nanoseconds) {
  if (settings().Watchdog && Nanoseconds > WatchdogNanoseconds) {
    std::fprintf(stderr, "axle-sim: %s: stopped by the watchdog\n", Work.Code->Name.c_str());
    return CUDA_ERROR_LAUNCH_TIMEOUT;
  }
  Current.Nanoseconds += Nanoseconds;
  driver().LongestLaunch = std::max(driver().LongestLaunch, Nanoseconds);
  return Work.Code->Entry ? execute(Work, driver().Memory) : steer(Work.Arguments);
}

} // namespace

void JitOptions::writeErrors(std::string_view Text) const {
  writeLog(Names, Values, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
  writeLog(Names, Values, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, Text);
}

CUresult cuModuleLoadDataEx(CUmodule *Handle, const void *Image, unsigned OptionCount,
                            CUjit_option *Options, void **Values) {
  return callInContext(__func__, [&](Context &Current) {
    if (!Handle || !Image || (OptionCount && (!Options || !Values)))
      return CUDA_ERROR_INVALID_VALUE;
    auto Code = std::make_shared<HostModule>();
    std::string Log;
    CUresult Result = screenImage(static_cast<const char *>(Image), Log);
    if (!Result)
      Result = Code->load(static_cast<const char *>(Image), Log);
    const JitOptions Given{{Options, OptionCount}, Values};
    Given.writeErrors(Log);
    if (Result)
      return Result;
    driver().LoadsWithLineInfo += std::ranges::count(Given.Names, CU_JIT_GENERATE_LINE_INFO);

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
      return give(Value, settings().Registers);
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
    if (Attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED && settings().Arch == 90)
      return give(&F.MaxClusterBlocks, Value ? 16 : 8);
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

CUresult cuOccupancyMaxPotentialBlockSize(int *Blocks, int *Threads, CUfunction Handle,
                                          CUoccupancyB2DSize SharedOfBlock, size_t SharedBytes,
                                          int MostThreads) {
  return callOnFunction(__func__, Handle, [&](Function &F) {
    if (SharedOfBlock || MostThreads)
      return CUDA_ERROR_NOT_SUPPORTED;
    auto Resident = [&](unsigned Size) { return Size * settings().occupancy(Size, SharedBytes); };
    unsigned Best = F.Code->MaxThreads;
    for (unsigned Size = Best / WarpSize * WarpSize; Size > 0; Size -= WarpSize)
      Best = Resident(Size) > Resident(Best) ? Size : Best;
    give(Blocks, Resident(Best) / Best * settings().Multiprocessors);
    return give(Threads, Best);
  });
}

CUresult cuFuncGetParamInfo(CUfunction Handle, size_t Index, size_t *Offset, size_t *Size) {
  return callOnFunction(__func__, Handle, [&](Function &F) {
    if (settings().DriverVersion < 12040)
      return CUDA_ERROR_NOT_SUPPORTED;
    if (Index >= F.Code->Parameters.size())
      return CUDA_ERROR_INVALID_VALUE;
    give(Size, F.Code->Parameters[Index].Size);
    return give(Offset, F.Code->Parameters[Index].Begin);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *Grid, CUfunction Handle, void **Arguments,
                          void **Extra) {
  return callOnStream("cuLaunchKernel", Grid->hStream, [&](Context &Current, Queue &Target) {
    Function *F = driver().Functions.find(Handle);
    if (!F || F->Owner != &Current)
      return CUDA_ERROR_INVALID_HANDLE;
    if (Extra)
      return CUDA_ERROR_NOT_SUPPORTED;
    if (Grid->gridDimY != 1 || Grid->gridDimZ != 1 || Grid->blockDimY != 1 ||
        Grid->blockDimZ != 1 || !fits(*F, Grid->gridDimX, Grid->blockDimX, Grid->sharedMemBytes) ||
        (!Arguments && !F->Code->Parameters.empty()))
      return CUDA_ERROR_INVALID_VALUE;
    unsigned Cluster = 1;
    for (const CUlaunchAttribute &Wish : std::span(Grid->attrs, Grid->numAttrs))
      if (Wish.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        Cluster = Wish.value.clusterDim.x;
      else if (const CUresult Refused = admit(Wish, *F->Code, Target))
        return Refused;
    if (Cluster == 0 || Cluster > (settings().Arch >= 90 ? F->MaxClusterBlocks : 1) ||
        Grid->gridDimX % Cluster != 0)
      return CUDA_ERROR_INVALID_CLUSTER_SIZE;

    driver().LaunchedEntries.insert(F->Code->Name);
    Launch Work{.Code = F->Code,
                .Arguments = packArguments(*F->Code, Arguments),
                .Blocks = Grid->gridDimX,
                .Threads = Grid->blockDimX,
                .SharedBytes = Grid->sharedMemBytes,
                .Device = Current.Device,
                .Seed = driver().Seeds.next(),
                .ClusterBlocks = Cluster};
    const uint64_t Rounds = (Work.Blocks - 1) / settings().Multiprocessors + 1;
    Current.Work.enqueue(Target, [&Current, Handle, IsCaptured = Target.Captured != nullptr,
                                  Nanoseconds = Rounds * driver().BlockNanoseconds,
                                  Work = std::move(Work)] {
      if (!IsCaptured || driver().Functions.find(Handle))
        return run(Current, Work, Nanoseconds);
      std::fprintf(stderr, "axle-sim: %s: a graph outlived its module\n", Work.Code->Name.c_str());
      return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    });
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction Handle, unsigned Blocks, unsigned GridY, unsigned GridZ,
                        unsigned Threads, unsigned BlockY, unsigned BlockZ, unsigned SharedBytes,
                        CUstream Stream, void **Arguments, void **Extra) {
  const CUlaunchConfig Grid{Blocks, GridY,       GridZ,  Threads, BlockY,
                            BlockZ, SharedBytes, Stream, nullptr, 0};
  return cuLaunchKernelEx(&Grid, Handle, Arguments, Extra);
}
