// The entry points for capture and graphs.

#include "Driver.h"

#include <utility>

using namespace axle::sim;

namespace {

/// Whether the origin has waited for all that the other queues captured.
bool isJoined(Capture &Ended) {
  Frontier &Seen = Ended.Members[Ended.Origin->shared_from_this()];
  return std::ranges::all_of(Ended.Members, [&](auto &Member) {
    return Seen[Member.first.get()] == Member.second[Member.first.get()];
  });
}

/// Unlike `callOnStream`, this lets an invalidated capture through.
template <typename Body> CUresult callOnCapture(const char *Name, CUstream Handle, Body Run) {
  return callInContext(Name, [&](Context &Current) {
    Queue *Found = findQueue(Current, Handle);
    return Found ? Run(Current, *Found) : CUDA_ERROR_INVALID_HANDLE;
  });
}

CUresult giveStatus(Context &Current, Queue &Target, CUstreamCaptureStatus *Status) {
  if (isBlockedByCapture(Current, Target))
    return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  return give(Status, !Target.Captured               ? CU_STREAM_CAPTURE_STATUS_NONE
                      : Target.Captured->Invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                     : CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

CUresult beginCapture(const char *Name, CUstream Handle, CUgraph Into, CUstreamCaptureMode Mode) {
  return callOnCapture(Name, Handle, [&](Context &Current, Queue &Target) {
    if (&Target == &Current.Work.legacy())
      return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (Target.Captured)
      return CUDA_ERROR_ILLEGAL_STATE;
    if (Into && !driver().Graphs.find(Into))
      return CUDA_ERROR_INVALID_VALUE;
    Target.Captured = std::make_shared<Capture>(&Target, Mode, std::this_thread::get_id(),
                                                Into ? Into : driver().Graphs.add({&Current, {}}));
    Target.Captured->Members[Target.shared_from_this()];
    Current.Captures.push_back(Target.Captured);
    return CUDA_SUCCESS;
  });
}

} // namespace

CUresult cuStreamBeginCapture_v2(CUstream Handle, CUstreamCaptureMode Mode) {
  return beginCapture(__func__, Handle, nullptr, Mode);
}

CUresult cuStreamBeginCaptureToGraph(CUstream Handle, CUgraph Into, const CUgraphNode *,
                                     const CUgraphEdgeData *, size_t, CUstreamCaptureMode Mode) {
  return Into ? beginCapture(__func__, Handle, Into, Mode) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamEndCapture(CUstream Handle, CUgraph *Result) {
  return callOnCapture(__func__, Handle, [&](Context &Current, Queue &Target) {
    const std::shared_ptr<Capture> Ended = Target.Captured;
    if (!Ended)
      return CUDA_ERROR_ILLEGAL_STATE;
    if (Ended->Origin != &Target)
      return Ended->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    if (Ended->Mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        Ended->Thread != std::this_thread::get_id())
      return Ended->invalidate(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);

    const bool Joined = isJoined(*Ended);
    for (const auto &[Member, Seen] : std::exchange(Ended->Members, {}))
      Member->Captured = nullptr;
    std::erase(Current.Captures, Ended);
    give(Result, nullptr);
    if (Ended->Invalidated || !Joined) {
      driver().Graphs.remove(Ended->Target);
      return Ended->Invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                                : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    }
    Graph &Made = *driver().Graphs.find(Ended->Target);
    (Made.Body ? *Made.Body : Made.Operations) = std::move(Ended->Operations);
    if (Made.Body) // It belongs to its node.
      driver().Graphs.remove(Ended->Target);
    return give(Result, Ended->Target);
  });
}

CUresult cuStreamIsCapturing(CUstream Handle, CUstreamCaptureStatus *Status) {
  return callOnCapture(__func__, Handle, [&](Context &Current, Queue &Target) {
    return giveStatus(Current, Target, Status);
  });
}

extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream Handle, CUstreamCaptureStatus *Status,
                                              cuuint64_t *Id, CUgraph *Graph, const CUgraphNode **,
                                              size_t *) {
  return callOnCapture(__func__, Handle, [&](Context &Current, Queue &Target) {
    if (Target.Captured) {
      give(Id, reinterpret_cast<uintptr_t>(Target.Captured->Target));
      give(Graph, Target.Captured->Target);
    }
    return giveStatus(Current, Target, Status);
  });
}

extern "C" CUresult cuStreamGetCaptureInfo_v3(CUstream Handle, CUstreamCaptureStatus *Status,
                                              cuuint64_t *Id, CUgraph *Graph,
                                              const CUgraphNode **Nodes, const CUgraphEdgeData **,
                                              size_t *Count) {
  return cuStreamGetCaptureInfo_v2(Handle, Status, Id, Graph, Nodes, Count);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *Mode) {
  return callInitialized(__func__, [&] {
    std::swap(*Mode, captureModeOfThread());
    return CUDA_SUCCESS;
  });
}

CUresult cuUserObjectCreate(CUuserObject *Handle, void *Pointer, CUhostFn Destroy, unsigned Count,
                            unsigned Flags) {
  return callInitialized(__func__, [&] {
    if (Count != 1 || Flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
      return CUDA_ERROR_NOT_SUPPORTED;
    return give(Handle, driver().UserObjects.add({Pointer, Destroy}));
  });
}

CUresult cuUserObjectRelease(CUuserObject Handle, unsigned) {
  return callInitialized(__func__, [&] { return driver().UserObjects.remove(Handle); });
}

CUresult cuGraphRetainUserObject(CUgraph Handle, CUuserObject Object, unsigned, unsigned Flags) {
  return callInitialized(__func__, [&] {
    Graph *Holder = driver().Graphs.find(Handle);
    const UserObject *Held = driver().UserObjects.find(Object);
    if (!Holder || !Held)
      return CUDA_ERROR_INVALID_VALUE;
    Holder->Retained.push_back(*Held);
    return Flags & CU_GRAPH_USER_OBJECT_MOVE ? driver().UserObjects.remove(Object) : CUDA_SUCCESS;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *Handle, CUgraph Source, unsigned long long) {
  return callInContext(__func__, [&](Context &) {
    const Graph *Found = driver().Graphs.find(Source);
    return Found && Found->Unused.empty() ? give(Handle, driver().Executables.add(*Found))
                                          : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuGraphDestroy(CUgraph Handle) {
  return callInitialized(__func__, [&] { return driver().Graphs.remove(Handle); });
}

CUresult cuGraphExecDestroy(CUgraphExec Handle) {
  return callInitialized(__func__, [&] { return driver().Executables.remove(Handle); });
}

CUresult cuGraphLaunch(CUgraphExec Handle, CUstream Stream) {
  return callOnStream(__func__, Stream, [&](Context &Current, Queue &Target) {
    Graph *Found = driver().Executables.find(Handle);
    if (!Found || Found->Owner != &Current)
      return CUDA_ERROR_INVALID_VALUE;
    if (Target.Captured)
      return Target.Captured->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    Current.Work.mark(Target, Found->LastRun);
    for (const std::function<CUresult()> &Run : Found->Operations)
      Current.Work.enqueue(Target, Run);
    if (!Found->Retained.empty())
      Current.Work.enqueue(Target, [Held = Found->Retained] { return CUDA_SUCCESS; });
    Found->LastRun = Target.end();
    return CUDA_SUCCESS;
  });
}
