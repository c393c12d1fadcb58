#include "Kernel.h"

#include "Cuda/Loader.h"
#include "Cuda/Resources.h"
#include "Errors/Faults.h"
#include "Images.h"

#include <algorithm>
#include <utility>

namespace axle::runtime {
namespace {

/// The index of the newest target that is not above the GPU.
std::size_t bestTarget(const format::Image &Plan, const Device &Gpu) {
  const auto Above = std::ranges::upper_bound(Plan.Targets, Gpu.Arch);
  if (Above != Plan.Targets.begin())
    return Above - Plan.Targets.begin() - 1;
  const std::string Oldest = Plan.Targets.empty() ? "no GPU" : nameOfArch(Plan.Targets.front());
  throw error(errc::load, "it was compiled for " + Oldest + ", but this GPU is " +
                              nameOfArch(Gpu.Arch) +
                              "; compile it with --arch=" + nameOfArch(Gpu.Arch));
}

/// Tries the best target's cubin, then its PTX, then older PTX for as long as the driver is too
/// old.
void loadBestCode(const format::Image &Plan, const format::Variant &Code, LoadedVariant &Into) {
  const Device &Gpu = *Into.Gpu;
  std::size_t Index = bestTarget(Plan, Gpu);
  Into.Target = Plan.Targets[Index];
  Loader Attempt(Gpu, Plan.HasLineInfo);
  const bool HasCubin = !Code.Cubins[Index].empty();
  if (HasCubin && Into.Target / 10 == Gpu.Arch / 10) {
    Into.Module = Attempt.load(Code.Cubins[Index]);
    Into.IsCubin = Into.Module != nullptr;
  }
  while (!Into.Module && !(Into.Module = Attempt.load(Code.Ptx[Index]))) {
    const bool IsTooNew = Attempt.result() == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    if (IsTooNew && Index > 0) {
      Into.Target = Plan.Targets[--Index];
      continue;
    }
    constexpr std::uint32_t OldestArch = 75;
    const bool CanGoOlder = IsTooNew && Into.Target > OldestArch;
    throw Attempt.failure("cannot load its code for " + nameOfArch(Into.Target), Code.Ptx[Index],
                          CanGoOlder ? "compile with --arch=" + nameOfArch(OldestArch) : "");
  }
}

} // namespace

Kernel::Kernel(Runnable Decoded)
    : Plan(std::move(Decoded.Plan)), Source(Origin::of(Plan)),
      Choosers(std::move(Decoded.Choosers)) {
  Loaded.reserve(Plan.Stages.size());
  for (const format::Stage &Stage : Plan.Stages)
    Loaded.emplace_back(Stage.Variants.size());
}

Kernel::~Kernel() {
  delete OnCpu;
  for (const std::vector<std::atomic<LoadedVariant *>> &Variants : Loaded) {
    for (LoadedVariant *Next : Variants) {
      while (Next) {
        const std::unique_ptr<LoadedVariant> Old(std::exchange(Next, Next->Next));
        cleanUp(*Old->Gpu, [&] { Old->Gpu->Api.cuModuleUnload(Old->Module); });
      }
    }
  }
}

Kernel &Kernel::of(const detail::image &Encoded) {
  if (void *Known = __atomic_load_n(&Encoded.loaded, __ATOMIC_ACQUIRE))
    return *static_cast<Kernel *>(Known);

  std::unique_ptr<Kernel> Fresh;
  try {
    Fresh = std::make_unique<Kernel>(readEmbeddedImage({Encoded.bytes, Encoded.size}));
    Fresh->PrefersReference = Encoded.prefers_reference;
  } catch (const error &Cause) {
    throw within("cannot read a kernel's image", Cause);
  }
  void *Winner = nullptr;
  if (__atomic_compare_exchange_n(&Encoded.loaded, &Winner, Fresh.get(), /*weak=*/false,
                                  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return *Fresh.release();
  return *static_cast<Kernel *>(Winner);
}

const MachineCode *Kernel::machineCode() {
  const MachineCode *Known = OnCpu.load(std::memory_order_acquire);
  const format::CpuCode *Best = Known ? nullptr : MachineCode::bestOf(Plan);
  if (!Best)
    return Known;
  auto Fresh = std::make_unique<MachineCode>(Plan, *Best);
  return OnCpu.compare_exchange_strong(Known, Fresh.get()) ? Fresh.release() : Known;
}

ChosenStage Kernel::choose(const Device &Gpu, std::size_t Stage,
                           std::span<const std::int64_t> Sizes,
                           std::span<const std::uint64_t> Addresses,
                           std::span<std::uint64_t> Words) {
  LaunchFacts Facts{Sizes, Addresses, Gpu.CacheBytes, Gpu.MaxSharedBytes, 1, Gpu.Arch, Gpu.Arch};
  if (const auto Above = std::ranges::upper_bound(Plan.Targets, Gpu.Arch);
      Above != Plan.Targets.begin())
    Facts.Target = Above[-1];
  // Only loading shows whether the driver takes the newest code.
  while (true) {
    Facts.ClusterBlocks =
        Facts.Target >= format::FirstTargetWithClusters ? Gpu.MaxClusterBlocks : 1;
    const StageCall Call = Choosers[Stage]->choose(Plan.Stages[Stage], Facts, Words);
    if (Call.Blocks == 0)
      return {Call, nullptr};
    LoadedVariant *Known = find(Gpu, Stage, Call.Variant);
    LoadedVariant &Code = Known ? *Known : load(Gpu, Stage, Call.Variant);
    if (Code.Target >= Facts.Target)
      return {Call, &Code};
    Facts.Target = Code.Target;
  }
}

LoadedVariant &Kernel::load(const Device &Gpu, std::size_t Stage, std::size_t Variant) {
  std::lock_guard Guard(LoadLock);
  if (LoadedVariant *Known = find(Gpu, Stage, Variant))
    return *Known;

  const format::Variant &Code = Plan.Stages[Stage].Variants[Variant];
  auto Fresh = std::make_unique<LoadedVariant>();
  Fresh->Gpu = &Gpu;
  loadBestCode(Plan, Code, *Fresh);
  Fresh->StartsEarly = Gpu.startsEarly(Fresh->Target);
  try {
    if (CUresult Result =
            Gpu.Api.cuModuleGetFunction(&Fresh->Function, Fresh->Module, Code.Entry.c_str()))
      throw error(errc::load, "cannot load " + Code.Entry + ": " +
                                  Gpu.Api.explain(Result, "cuModuleGetFunction"));
    FunctionLimits(Gpu, Fresh->Function)
        .admit({Code.Threads,
                std::max(Code.SharedBytes,
                         Code.MoreSharedBytes != format::ZeroSize ? Gpu.MaxSharedBytes : 0)});
    if (Code.ClusterBlocks != format::ZeroSize &&
        Gpu.MaxClusterBlocks > Device::PortableClusterBlocks)
      AXLE_CHECKED(Gpu.Api, cuFuncSetAttribute, Fresh->Function,
                   CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  } catch (...) {
    Gpu.Api.cuModuleUnload(Fresh->Module);
    throw;
  }
  std::atomic<LoadedVariant *> &First = Loaded[Stage][Variant];
  Fresh->Next = First.load();
  First = Fresh.get();
  return *Fresh.release();
}

} // namespace axle::runtime
