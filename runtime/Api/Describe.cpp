#include "Describe.h"

#include "Control/Rehearsal.h"
#include "Cpu/Pool.h"
#include "Cuda/Resources.h"
#include "Cuda/Session.h"
#include "Launch/CpuLaunch.h"
#include "Launch/Transfer.h"

#include <algorithm>

using namespace axle::runtime;

namespace axle {
namespace {

using Reader = detail::description_reader;

constexpr std::uint32_t WarpSize = 32;

/// The driver gives only the number of blocks, so this finds the resource that allows the fewest.
occupancy_limit limitOf(const Device &Gpu, const Reader::stage_figures &Stage) {
  constexpr std::uint32_t Schedulers = 4, RegisterUnit = 256, SharedUnit = 128;
  const std::uint32_t Warps = roundUp(Stage.threads, WarpSize) / WarpSize;
  const std::uint32_t RegistersOfWarp =
      roundUp(std::max(Stage.registers, 1) * WarpSize, RegisterUnit);
  const std::uint32_t RegistersOfScheduler =
      Gpu.attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR) / Schedulers;
  const std::uint32_t SharedBytes = roundUp(
      Stage.shared_bytes + Gpu.attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
      SharedUnit);
  const std::uint32_t Allowed[] = {
      // In the order of `occupancy_limit`.
      Gpu.ThreadsPerMultiprocessor / WarpSize / Warps,
      Gpu.attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
      RegistersOfScheduler / RegistersOfWarp * Schedulers / Warps,
      Gpu.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) /
          std::max(SharedBytes, 1U)};
  return static_cast<occupancy_limit>(std::ranges::min_element(Allowed) - Allowed);
}

void describeStage(const format::Stage &Stage, const StageCall &Call, const LoadedVariant &Loaded,
                   Reader &Out) {
  const Device &Gpu = *Loaded.Gpu;
  const format::Variant &Code = Stage.Variants[Call.Variant];
  const FunctionLimits Limits(Gpu, Loaded.Function);
  Reader::stage_figures Result{};
  Result.arch = Loaded.Target;
  Result.precompiled = Loaded.IsCubin;
  Result.blocks = Call.Blocks;
  Result.threads = Code.Threads;
  Result.passes = static_cast<int>(Call.Passes);
  Result.registers = Limits.Registers;
  Result.local_bytes = Limits.attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  Result.shared_bytes = Limits.StaticSharedBytes + Code.SharedBytes + Call.MoreSharedBytes;
  AXLE_CHECKED(Gpu.Api, cuOccupancyMaxActiveBlocksPerMultiprocessor, &Result.resident_blocks,
               Loaded.Function, Result.threads, Code.SharedBytes + Call.MoreSharedBytes);
  Result.occupancy = static_cast<double>(Result.resident_blocks) * roundUp(Code.Threads, WarpSize) /
                     Gpu.ThreadsPerMultiprocessor;
  Result.limit = limitOf(Gpu, Result);
  Out.stage(Code.Entry.c_str(), formatLine(Stage.Where).c_str(), Result);
}

} // namespace

void runtime::describeLaunch(const Device *Gpu, Kernel &Code, bool HasReference, Arguments Given,
                             Reader &Out) {
  const format::Image &Plan = Code.Plan;
  Out.launch(Code.Source.Title.c_str(), Gpu ? Gpu->title().c_str() : "the CPU",
             Gpu ? Gpu->Multiprocessors : 0);

  const MachineCode *Generated = Gpu ? nullptr : machineCodeFor(Code, HasReference);
  if (Generated)
    Out.generated(
        std::string(format::InstructionSetNames[static_cast<int>(Generated->Code.Needs)]).c_str(),
        static_cast<int>(threadCount()));

  checkArguments(Plan, Given);
  std::vector<region> Arrays;
  for (std::size_t I = 0; I < Given.size(); ++I) {
    region &Seen = Arrays.emplace_back(Given[I].array.elements);
    const bool IsUploaded = Gpu && Given[I].array.on_host;
    if (!IsUploaded && !needsCopy(Plan, Given, I, /*TrustsPlan=*/Gpu || Generated))
      continue;
    Seen = movedTo(IsUploaded ? packedLike(Seen) : compactLike(Seen), FreshAddress);
    Out.copy(nameOfArgument(Plan, I).c_str());
  }
  std::vector<std::int64_t> Sizes;
  if (!Gpu)
    return evaluateSizes(Plan, Plan.firstBlock(), Given, Arrays, Sizes);

  ContextScope Scope(*Gpu);
  std::vector<std::uint64_t> Addresses(Plan.Buffers.size(), FreshAddress);
  rehearse(Plan, Given, Rounds::First, Arrays, Sizes, [&](const format::Block &Part) {
    for (const std::uint32_t I : Part.Buffers.numbers())
      if (Plan.Buffers[I].Kind == format::BufferKind::Parameter)
        Addresses[I] = addressOf(Arrays[Plan.Buffers[I].Index].data);
    for (const std::uint32_t I : Part.Stages.numbers()) {
      std::vector<std::uint64_t> Words(Plan.Stages[I].Words);
      if (const auto [Call, Loaded] = Code.choose(*Gpu, I, Sizes, Addresses, Words); Loaded)
        describeStage(Plan.Stages[I], Call, *Loaded, Out);
    }
  });
}

void detail::describe_kernel(const image &Encoded, const argument *Passed, int Count, Reader &Out) {
  Kernel &Code = Kernel::of(Encoded);
  Code.Source.blaming([&] {
    const Session *Current = Session::get();
    describeLaunch(Current ? &Current->Gpu : nullptr, Code, /*HasReference=*/true,
                   Arguments(Passed, Count), Out);
  });
}

} // namespace axle
