// `describe`: the choices of a launch, made for addresses that nothing is written to.

#include "Cuda/Resources.h"
#include "Cuda/Session.h"
#include "Launch/Kernel.h"
#include "Launch/Transfer.h"

#include <axle/describe.h>

#include <algorithm>
#include <cmath>

using namespace axle::runtime;

namespace axle {
namespace {

constexpr std::uint32_t WarpSize = 32;

/// A new allocation's address matters to the chooser only by its alignment.
constexpr std::uint64_t FreshAddress = 1 << 20;

std::uint32_t roundUpTo(std::uint32_t Count, std::uint32_t Unit) {
  return (Count + Unit - 1) / Unit * Unit;
}

/// The driver gives only the number of blocks, so this finds the resource that allows the fewest.
occupancy_limit limitOf(const Device &Gpu, const description::stage &Stage) {
  constexpr std::uint32_t Schedulers = 4, RegisterUnit = 256, SharedUnit = 128;
  const std::uint32_t Warps = roundUpTo(Stage.threads, WarpSize) / WarpSize;
  const std::uint32_t RegistersOfWarp =
      roundUpTo(std::max(Stage.registers, 1) * WarpSize, RegisterUnit);
  const std::uint32_t RegistersOfScheduler =
      Gpu.attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR) / Schedulers;
  const std::uint32_t SharedBytes = roundUpTo(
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

description::stage describeStage(const format::Stage &Stage, const StageCall &Call,
                                 const LoadedVariant &Loaded) {
  const Device &Gpu = *Loaded.Gpu;
  const format::Variant &Code = Stage.Variants[Call.Variant];
  const FunctionLimits Limits(Gpu, Loaded.Function);
  description::stage Result;
  Result.entry = Code.Entry;
  Result.source = formatLine(Stage.Where);
  Result.arch = Loaded.Target;
  Result.precompiled = Loaded.IsCubin;
  Result.blocks = Call.Blocks;
  Result.threads = Code.Threads;
  Result.passes = Call.Passes;
  Result.registers = Limits.Registers;
  Result.local_bytes = Limits.attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  Result.shared_bytes = Limits.StaticSharedBytes + Code.SharedBytes;
  AXLE_CHECKED(Gpu.Api, cuOccupancyMaxActiveBlocksPerMultiprocessor, &Result.resident_blocks,
               Loaded.Function, Result.threads, Code.SharedBytes);
  Result.occupancy = static_cast<double>(Result.resident_blocks) *
                     roundUpTo(Code.Threads, WarpSize) / Gpu.ThreadsPerMultiprocessor;
  Result.limit = limitOf(Gpu, Result);
  return Result;
}

description describeLaunch(Kernel &Code, Arguments Given) {
  const format::Image &Plan = Code.Plan;
  Session *Current = Session::get();
  description Result;
  Result.kernel = Code.Source.Title;
  Result.device = Current ? Current->Gpu.title() : "the CPU";

  checkArguments(Plan, Given);
  std::vector<region> Arrays;
  for (std::size_t I = 0; I < Given.size(); ++I) {
    region &Seen = Arrays.emplace_back(Given[I].array.elements);
    const bool IsUploaded = Current && Given[I].array.on_host;
    if (!IsUploaded && !needsCopy(Plan, Given, I, /*TrustsPlan=*/Current != nullptr))
      continue;
    Seen = movedTo(IsUploaded ? packedLike(Seen) : compactLike(Seen), FreshAddress);
    Result.copied.push_back(nameOfArgument(Plan, I));
  }
  std::vector<std::int64_t> Sizes;
  evaluateSizes(Plan, Given, Arrays, Sizes);
  if (!Current)
    return Result;

  std::vector<std::uint64_t> Addresses;
  Addresses.reserve(Plan.Buffers.size());
  for (const format::Buffer &B : Plan.Buffers)
    Addresses.push_back(B.Kind == format::BufferKind::Parameter ? addressOf(Arrays[B.Index].data)
                                                                : FreshAddress);
  const Device &Gpu = Current->Gpu;
  ContextScope Scope(Gpu);
  Result.multiprocessors = Gpu.Multiprocessors;
  for (std::size_t I = 0; I < Plan.Stages.size(); ++I) {
    const format::Stage &Stage = Plan.Stages[I];
    std::vector<std::uint64_t> Words(Stage.Words);
    if (const StageCall Call = Code.choose(I, {Sizes, Addresses, Gpu.CacheBytes}, Words);
        Call.Blocks > 0)
      Result.stages.push_back(describeStage(Stage, Call, Code.variant(Gpu, I, Call.Variant)));
  }
  return Result;
}

std::string countOf(index_t Count, const std::string &Noun) {
  return std::to_string(Count) + " " + Noun + (Count == 1 ? "" : "s");
}

std::string formatStage(const description::stage &Stage, int Multiprocessors) {
  constexpr const char *Limits[] = {"threads", "the number of blocks", "registers",
                                    "shared memory"};
  std::string Text = "\n  " + Stage.entry + " (" + Stage.source + "), from " +
                     (Stage.precompiled ? "a cubin" : "PTX") + " for sm_" +
                     std::to_string(Stage.arch);
  Text +=
      "\n    grid: " + countOf(Stage.blocks, "block") + " of " + countOf(Stage.threads, "thread");
  if (Stage.passes > 1)
    Text += ", " + countOf(Stage.passes, "time");
  Text += "\n    uses: " + countOf(Stage.registers, "register") + ", " +
          countOf(Stage.shared_bytes, "byte") + " of shared memory";
  if (Stage.local_bytes > 0)
    Text += ", " + countOf(Stage.local_bytes, "byte") + " of local memory";
  Text += "\n    occupancy: " + std::to_string(std::lround(100 * Stage.occupancy)) + "%, " +
          countOf(Stage.resident_blocks, "block") + " on each multiprocessor, limited by " +
          Limits[static_cast<int>(Stage.limit)];
  if (const index_t Room = index_t{Multiprocessors} * Stage.resident_blocks; Stage.blocks < Room)
    Text += "\n    the grid does not fill the GPU, which holds " + countOf(Room, "block");
  return Text;
}

} // namespace

std::string description::to_string() const {
  std::string Text = kernel + " on " + device;
  for (const std::string &Argument : copied)
    Text += "\n  gets a copy of " + Argument;
  if (multiprocessors == 0)
    Text += "\n  runs as the host compiler built it, with no GPU kernel";
  else if (stages.empty())
    Text += "\n  has nothing to run";
  for (const stage &Stage : stages)
    Text += formatStage(Stage, multiprocessors);
  return Text;
}

description detail::describe_kernel(const image &Encoded, const argument *Passed, int Count) {
  Kernel &Code = Kernel::of(Encoded);
  return Code.Source.blaming([&] { return describeLaunch(Code, Arguments(Passed, Count)); });
}

} // namespace axle
