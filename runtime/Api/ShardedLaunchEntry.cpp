// The entry point of `launch` on sharded arrays.

#include "Cpu/Runner.h"
#include "Launch/CpuLaunch.h"
#include "Launch/GpuLaunch.h"
#include "Profile/Nvtx.h"
#include "Ranks/SharedRun.h"
#include "Rules/Buffers.h"
#include "StreamState.h"

using namespace axle::runtime;

namespace axle::detail {
namespace {

region rowsOf(region Whole, Span Rows) {
  Whole.slice(0, Rows.First, 1, Rows.count());
  return Whole;
}

void keepOwnRows(region &Result, const SharedLaunch &Launch) {
  if (Result.rank == 0)
    return;
  const region Own =
      rowsOf(Result, Launch.Layout.ofRows(Result.extents[0]).of(Launch.All.Group.own));
  const region Kept = allocate_array(Own.element_size, Own.rank, Own.extents, /*zeroed=*/false);
  const OwnedArray Whole(std::exchange(Result, Kept).data);
  copy_memory(nullptr, {Own}, {Kept});
}

/// It knows nothing of ranks, so each runs it on whole arrays.
void runReferenceOnAll(const SharedLaunch &Launch, Kernel &Code, cpu_call Reference,
                       std::span<result> Results) {
  agreeOnLaunch(Launch, /*IsReference=*/true);
  std::vector Whole(Launch.Given.begin(), Launch.Given.end());
  std::vector<OwnedArray> Memory;
  for (argument &Each : Whole)
    if (Each.whole_rows >= 0) {
      Each.array.elements = gather_shards(Launch.All.Group, Each.array.elements);
      Memory.emplace_back(Each.array.elements.data);
    }
  Code.Source.blaming([&] {
    checkArguments(Code.Plan, Launch.Given);
    launchOnCpu(Code, Reference, Whole, Results);
  });
  for (std::size_t I = 0; I < Whole.size(); ++I)
    if (Whole[I].whole_rows >= 0 && isWritten(Code.Plan.Parameters[I]))
      copyOnHost(
          rowsOf(Whole[I].array.elements, Launch.Layout.ofArgument(I).of(Launch.All.Group.own)),
          Launch.Given[I].array.elements);
  for (std::uint32_t I = 0; I < Results.size(); ++I)
    Launch.WholeResults.push_back(I);
}

void runHere(Agreement &All, const Partitions &Layout, Kernel &Code, cpu_call Reference,
             Arguments Given, std::span<result> Results) {
  const NvtxRange Range(Code.Source);
  std::vector<std::uint32_t> WholeResults;
  const SharedLaunch Launch{Code.Plan,   Code.Source,
                            Given,       Layout,
                            All,         Code.Source.blaming([] { return queueOf(nullptr); }),
                            WholeResults};
  const Director OnRanks = [&](Worker &Device) {
    runOnRanks(Launch, Device);
    if (All.hasFailed())
      All.vote(); // which throws, so that no result is read
  };
  if (Launch.Queue)
    try {
      launchOnGpu(*Launch.Queue, Code, Given, Results, nullptr, nullptr, &OnRanks);
    } catch (...) {
      for (result &Freed : Results)
        Freed.array = {};
      throw;
    }
  else if (const MachineCode *Generated = machineCodeFor(Code, /*HasReference=*/true))
    Code.Source.blaming([&] {
      runMachineCode(Code.Plan, *Generated, Code.Source, Given, Results, nullptr, &OnRanks);
    });
  else
    runReferenceOnAll(Launch, Code, Reference, Results);
  for (const std::uint32_t Index : WholeResults)
    keepOwnRows(Results[Index].array, Launch);
}

} // namespace

void run_kernel(on_ranks Place, const image &Encoded, cpu_call OnCpu, argument *Passed,
                int ArgumentCount, result *Slots, int ResultCount) {
  const std::span Results(Slots, ResultCount);
  const Partitions Layout(Place.group.count, std::span(Place.starts, ArgumentCount));
  for (int I = 0; I < ArgumentCount; ++I)
    if (Place.starts[I])
      Passed[I].whole_rows = Layout.startsOf(I).back();
  Agreement All(Place.group);
  try {
    All.attempt([&] {
      runHere(All, Layout, Kernel::of(Encoded), OnCpu, std::span(Passed, ArgumentCount), Results);
    });
    All.vote();
  } catch (const SharedFailure &Failure) {
    Place.group.kept = {};
    abandon(Results);
    throw Failure.Cause;
  } catch (...) {
    abandon(Results);
    throw;
  }
}

} // namespace axle::detail
