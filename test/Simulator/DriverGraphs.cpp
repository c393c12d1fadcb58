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

} // namespace

CUresult cuStreamBeginCapture_v2(CUstream Handle, CUstreamCaptureMode Mode) {
  return callOnCapture(__func__, Handle, [&](Context &Current, Queue &Target) {
    if (&Target == &Current.Work.legacy())
      return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (Target.Captured)
      return CUDA_ERROR_ILLEGAL_STATE;
    Target.Captured = std::make_shared<Capture>(&Target, Mode, std::this_thread::get_id());
    Target.Captured->Members[Target.shared_from_this()];
    Current.Captures.push_back(Target.Captured);
    return CUDA_SUCCESS;
  });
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
    if (Ended->Invalidated)
      return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    if (!Joined)
      return CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    return give(Result, driver().Graphs.add({&Current, std::move(Ended->Operations)}));
  });
}

CUresult cuStreamIsCapturing(CUstream Handle, CUstreamCaptureStatus *Status) {
  return callOnCapture(__func__, Handle, [&](Context &, Queue &Target) {
    return give(Status, !Target.Captured               ? CU_STREAM_CAPTURE_STATUS_NONE
                        : Target.Captured->Invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                       : CU_STREAM_CAPTURE_STATUS_ACTIVE);
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *Handle, CUgraph Source, unsigned long long) {
  return callInContext(__func__, [&](Context &) {
    const Graph *Found = driver().Graphs.find(Source);
    return Found ? give(Handle, driver().Executables.add(*Found)) : CUDA_ERROR_INVALID_VALUE;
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
    Found->LastRun = Target.end();
    return CUDA_SUCCESS;
  });
}
