#include "Kernel.h"

#include "Faults.h"

#include <algorithm>

namespace axle::runtime {
namespace {

/// What a kernel gets without asking.
constexpr std::uint32_t DefaultSharedBytes = 48 * 1024;

/// A site's number is its kernel's position here, from 1, followed by this many bits of index.
constexpr int SiteBits = 32;

struct Registry {
  std::mutex Lock;
  std::vector<const Kernel *> Kernels;
};

Registry &registry() {
  static auto *Instance = new Registry; // static destructors may still launch
  return *Instance;
}

std::string nameOfTarget(std::uint32_t Arch) { return "sm_" + std::to_string(Arch); }

std::size_t chooseTarget(const format::Image &Plan, const Device &Gpu) {
  const auto Above = std::ranges::upper_bound(Plan.Targets, Gpu.Arch);
  if (Above != Plan.Targets.begin())
    return Above - Plan.Targets.begin() - 1;
  const std::string Oldest = Plan.Targets.empty() ? "no GPU" : nameOfTarget(Plan.Targets.front());
  throw error(errc::load, "it was compiled for " + Oldest + ", but this GPU is " +
                              nameOfTarget(Gpu.Arch) +
                              "; compile it with --arch=" + nameOfTarget(Gpu.Arch));
}

CUmodule loadModule(const Device &Gpu, const std::string &Ptx, std::uint32_t Target) {
  std::string Log(16384, '\0');
  CUjit_option Options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *Values[] = {Log.data(), reinterpret_cast<void *>(Log.size())};
  CUmodule Module = nullptr;
  const CUresult Result = Gpu.Api.cuModuleLoadDataEx(&Module, Ptx.c_str(), 2, Options, Values);
  if (Result == CUDA_SUCCESS)
    return Module;

  std::string Text = "cannot load its code for " + nameOfTarget(Target) + ": " +
                     Gpu.Api.explain(Result, "cuModuleLoadDataEx");
  if (Result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
    Text += "; the driver supports CUDA " + std::to_string(Gpu.DriverVersion / 1000) + "." +
            std::to_string(Gpu.DriverVersion % 1000 / 10) +
            ", so update it or compile with an older --arch";
  if (Log.front() != '\0')
    Text.append("\n").append(Log, 0, Log.find('\0'));
  throw error(Result == CUDA_ERROR_OUT_OF_MEMORY ? errc::out_of_memory : errc::load, Text);
}

std::uint32_t attributeOf(const Device &Gpu, CUfunction Function, CUfunction_attribute Which) {
  int Value = 0;
  AXLE_CHECKED(Gpu.Api, cuFuncGetAttribute, &Value, Which, Function);
  return Value;
}

std::string describeThreads(const Device &Gpu, CUfunction Function, const format::Variant &Code) {
  return "a block needs " + std::to_string(Code.Threads) + " threads, and at " +
         std::to_string(attributeOf(Gpu, Function, CU_FUNC_ATTRIBUTE_NUM_REGS)) +
         " registers each this GPU allows " +
         std::to_string(attributeOf(Gpu, Function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
}

std::string describeSharedMemory(const Device &Gpu, const format::Variant &Code) {
  return "a block needs " + std::to_string(Code.SharedBytes) +
         " bytes of shared memory, and this GPU allows " + std::to_string(Gpu.MaxSharedBytes);
}

CUfunction prepareFunction(const Device &Gpu, CUmodule Module, const format::Variant &Code) {
  CUfunction Function = nullptr;
  if (CUresult Result = Gpu.Api.cuModuleGetFunction(&Function, Module, Code.Entry.c_str()))
    throw error(errc::load, "cannot load " + Code.Entry + ": " +
                                Gpu.Api.explain(Result, "cuModuleGetFunction"));
  if (Code.Threads > attributeOf(Gpu, Function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK))
    throw error(errc::out_of_resources, describeThreads(Gpu, Function, Code));
  if (Code.SharedBytes > Gpu.MaxSharedBytes)
    throw error(errc::out_of_resources, describeSharedMemory(Gpu, Code));
  if (Code.SharedBytes > DefaultSharedBytes)
    AXLE_CHECKED(Gpu.Api, cuFuncSetAttribute, Function,
                 CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                 static_cast<int>(Code.SharedBytes));
  return Function;
}

} // namespace

Kernel::Kernel(format::Image Decoded, std::uint64_t FirstSite)
    : Plan(std::move(Decoded)), FirstSite(FirstSite) {
  Functions.reserve(Plan.Stages.size());
  for (const format::Stage &Stage : Plan.Stages)
    Functions.emplace_back(Stage.Variants.size());
}

Kernel &Kernel::of(const detail::image &Encoded) {
  if (void *Known = __atomic_load_n(&Encoded.loaded, __ATOMIC_ACQUIRE))
    return *static_cast<Kernel *>(Known);

  Registry &All = registry();
  std::lock_guard Guard(All.Lock);
  if (Encoded.loaded)
    return *static_cast<Kernel *>(Encoded.loaded);
  std::string Problem;
  std::optional<format::Image> Decoded = format::decode({Encoded.bytes, Encoded.size}, Problem);
  if (!Decoded)
    throw error(errc::load, "cannot read a kernel's image: " + Problem);
  auto *Fresh = new Kernel(std::move(*Decoded), (All.Kernels.size() + 1) << SiteBits);
  All.Kernels.push_back(Fresh);
  __atomic_store_n(&Encoded.loaded, Fresh, __ATOMIC_RELEASE);
  return *Fresh;
}

error Kernel::explainFault(const format::FaultRecord &Record) {
  Registry &All = registry();
  std::lock_guard Guard(All.Lock);
  const std::uint64_t Position = (Record.Site >> SiteBits) - 1;
  const Kernel *Culprit = Position < All.Kernels.size() ? All.Kernels[Position] : nullptr;
  if (!Culprit || Record.Site - Culprit->FirstSite >= Culprit->Plan.Sites.size())
    return {errc::driver, "a stream's fault record was overwritten"};
  const auto &[What, Where] = Culprit->Plan.Sites[Record.Site - Culprit->FirstSite];
  return Culprit->blame(makeFault(What, {&Record.A, 1}, {&Record.B, 1},
                                  {Where.File.c_str(), static_cast<int>(Where.Line)}));
}

std::string Kernel::title() const {
  return "kernel '" + Plan.Name + "' (" + Plan.Where.File + ":" + std::to_string(Plan.Where.Line) +
         ")";
}

error Kernel::blame(const error &Cause) const {
  return {Cause.code(), title() + ": " + Cause.what()};
}

CUfunction Kernel::load(Device &Gpu, std::size_t Stage, std::size_t Variant) {
  std::lock_guard Guard(LoadLock);
  std::atomic<CUfunction> &Slot = Functions[Stage][Variant];
  if (CUfunction Loaded = Slot.load())
    return Loaded;

  const format::Variant &Code = Plan.Stages[Stage].Variants[Variant];
  const std::size_t Target = chooseTarget(Plan, Gpu);
  CUmodule Module = loadModule(Gpu, Code.Ptx[Target], Plan.Targets[Target]);
  try {
    return Slot = prepareFunction(Gpu, Module, Code);
  } catch (...) {
    Gpu.Api.cuModuleUnload(Module);
    throw;
  }
}

std::string describeResources(const Device &Gpu, CUfunction Function, const format::Variant &Code) {
  return describeThreads(Gpu, Function, Code) + "; " + describeSharedMemory(Gpu, Code);
}

} // namespace axle::runtime
