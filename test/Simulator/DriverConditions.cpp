// Conditional nodes, and the kernel that sets their conditions.

#include "Control/Steering.h"
#include "Driver.h"

#include <cstdio>
#include <cstring>
#include <utility>

using namespace axle::sim;

namespace {

using Operations = std::vector<std::function<CUresult()>>;

template <typename Body> CUresult callOnGraph(const char *Name, CUgraph Handle, Body Run) {
  return callInContext(Name, [&](Context &Current) {
    if (settings().DriverVersion < 12040)
      return CUDA_ERROR_NOT_SUPPORTED;
    Graph *Found = driver().Graphs.find(Handle);
    return Found ? Run(Current, *Found) : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult runNode(const Operations &Body, CUgraphConditionalHandle Condition, bool Repeats) {
  for (bool IsFirst = true; (IsFirst || Repeats) && driver().Conditions[Condition]; IsFirst = false)
    for (const std::function<CUresult()> &Run : Body)
      if (const CUresult Fault = Run ? Run() : CUDA_SUCCESS)
        return Fault;
  return CUDA_SUCCESS;
}

/// Null unless the memory exists.
template <typename T> T *reach(uint64_t Address, uint64_t Count = 1) {
  const Allocation *Found = driver().Memory.find(Address, Count * sizeof(T));
  return Found && Found->Bytes ? reinterpret_cast<T *>(Found->at(Address)) : nullptr;
}

} // namespace

CUresult axle::sim::steer(std::span<const std::byte> Arguments) {
  runtime::Steering How;
  std::memcpy(&How, Arguments.data(), sizeof How);
  auto *Flags = reach<uint8_t>(How.Flags, How.FlagCount);
  auto *Rounds = reach<uint64_t>(How.Rounds);
  const auto *Site = reach<uint64_t>(How.Fault);
  if ((How.Flags && !Flags) || (How.Rounds && !Rounds) || (How.Fault && !Site)) {
    std::fprintf(stderr, "axle-sim: %s: an address is not valid\n", runtime::Steering::Entry);
    return CUDA_ERROR_ILLEGAL_ADDRESS;
  }
  int64_t Outcome = std::find(Flags, Flags + How.FlagCount, 0) - Flags;
  std::fill_n(Flags, How.FlagCount, 0);
  if (std::cmp_equal(Outcome, How.FlagCount)) {
    if (Rounds)
      *Rounds = How.Start ? How.Start : *Rounds - 1;
    Outcome -= (Rounds && *Rounds == 0) || (Site && *Site - How.FirstSite < How.Sites);
  }
  for (uint64_t I = 0; I < How.HandleCount; ++I)
    driver().Conditions.at(How.Handles[I]) = How.Masks[Outcome + 1] >> I & 1;
  return CUDA_SUCCESS;
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *Handle, CUgraph Within, CUcontext,
                                        unsigned, unsigned Flags) {
  return callOnGraph(__func__, Within, [&](Context &, Graph &Holder) {
    if (Flags != 0)
      return CUDA_ERROR_NOT_SUPPORTED;
    Holder.Unused.insert(driver().Conditions.size());
    driver().Conditions.push_back(driver().Seeds.below(2)); // It has no default.
    return give(Handle, driver().Conditions.size() - 1);
  });
}

/// Only at the end of a capture, where the node follows all that came before.
extern "C" CUresult cuGraphAddNode_v2(CUgraphNode *, CUgraph Within, const CUgraphNode *,
                                      const CUgraphEdgeData *, size_t, CUgraphNodeParams *Wanted) {
  return callOnGraph(__func__, Within, [&](Context &Current, Graph &Holder) {
    const auto Open = std::ranges::find(Current.Captures, Within, &Capture::Target);
    CUDA_CONDITIONAL_NODE_PARAMS &Node = Wanted->conditional;
    if (Open == Current.Captures.end() || Wanted->type != CU_GRAPH_NODE_TYPE_CONDITIONAL ||
        Node.size != 1)
      return CUDA_ERROR_NOT_SUPPORTED;
    if (!Holder.Unused.erase(Node.handle))
      return CUDA_ERROR_INVALID_VALUE;
    const auto Body = std::make_shared<Operations>();
    const auto Made = std::make_shared<CUgraph>(driver().Graphs.add({&Current, {}, {}, {}, Body}));
    Node.phGraph_out = Made.get();
    (*Open)->Operations.emplace_back(
        [Body, Made, Condition = Node.handle, Repeats = Node.type == CU_GRAPH_COND_TYPE_WHILE] {
          return runNode(*Body, Condition, Repeats);
        });
    return CUDA_SUCCESS;
  });
}

extern "C" CUresult cuStreamUpdateCaptureDependencies_v2(CUstream Handle, CUgraphNode *,
                                                         const CUgraphEdgeData *, size_t,
                                                         unsigned) {
  return callOnStream(__func__, Handle, [](Context &, Queue &Target) {
    return Target.Captured ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_STATE;
  });
}
