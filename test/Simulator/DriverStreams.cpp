// The entry points for streams and events.

#include "Driver.h"

using namespace axle::sim;

namespace {

/// An event knows its context, so none need be current.
template <typename Body> CUresult callOnEvent(const char *Name, CUevent Handle, Body Run) {
  return callInitialized(Name, [&] {
    Event *Found = driver().Events.find(Handle);
    if (!Found)
      return CUDA_ERROR_INVALID_HANDLE;
    if (Found->Captured)
      return Found->Captured->invalidate(CUDA_ERROR_CAPTURED_EVENT);
    const CUresult Conflict = Found->Owner->checkUnsafeCall();
    return Conflict ? Conflict : Run(*Found);
  });
}

/// A wait where the stream or the event is captured.
CUresult waitInCapture(Context &Current, Queue &Target, const Event &Awaited) {
  if (!Awaited.Captured)
    return Target.Captured->invalidate(CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
  if (Awaited.Captured->Members.empty()) // it has ended
    return CUDA_ERROR_INVALID_VALUE;
  if (&Target == &Current.Work.legacy())
    return Awaited.Captured->invalidate(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (Target.Captured && Target.Captured != Awaited.Captured)
    return Target.Captured->invalidate(CUDA_ERROR_STREAM_CAPTURE_MERGE);
  Target.Captured = Awaited.Captured;
  Frontier &Seen = Target.Captured->Members[Target.shared_from_this()];
  for (const auto &[Other, Count] : Awaited.Seen)
    Seen[Other] = std::max(Seen[Other], Count);
  return CUDA_SUCCESS;
}

} // namespace

CUresult cuStreamCreate(CUstream *Handle, unsigned Flags) {
  return callInContext(__func__, [&](Context &Current) {
    if (!Handle || Flags > CU_STREAM_NON_BLOCKING)
      return CUDA_ERROR_INVALID_VALUE;
    auto Work = std::make_shared<Queue>();
    Work->Blocking = Flags == CU_STREAM_DEFAULT;
    return give(Handle, driver().UserStreams.add({&Current, std::move(Work)}));
  });
}

CUresult cuStreamDestroy_v2(CUstream Handle) {
  return callInitialized(__func__, [&] { return driver().UserStreams.remove(Handle); });
}

CUresult cuStreamGetCtx(CUstream Handle, CUcontext *Result) {
  return callInitialized(__func__, [&] {
    const bool IsBuiltIn = !Handle || Handle == CU_STREAM_LEGACY || Handle == CU_STREAM_PER_THREAD;
    const Stream *Found = driver().UserStreams.find(Handle);
    if (Context *Owner = IsBuiltIn ? contextStack().top() : Found ? Found->Owner : nullptr)
      return give(Result, reinterpret_cast<CUcontext>(Owner));
    return IsBuiltIn ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_INVALID_HANDLE;
  });
}

CUresult cuStreamGetId(CUstream Handle, unsigned long long *Result) {
  return callOutsideCapture(__func__, Handle, [&](Context &, Queue &) {
    return give(Result, reinterpret_cast<unsigned long long>(Handle));
  });
}

CUresult cuStreamSynchronize(CUstream Handle) {
  return callOutsideCapture(__func__, Handle, [](Context &Current, Queue &Target) {
    return Current.Work.wait(Current.Work.endOf(Target));
  });
}

CUresult cuStreamQuery(CUstream Handle) {
  return callOutsideCapture(__func__, Handle, [](Context &Current, Queue &Target) {
    return Current.Work.poll(Current.Work.endOf(Target));
  });
}

CUresult cuStreamWaitEvent(CUstream Handle, CUevent Awaited, unsigned /*Flags*/) {
  return callOnStream(__func__, Handle, [&](Context &Current, Queue &Target) {
    Event *Found = driver().Events.find(Awaited);
    if (!Found)
      return CUDA_ERROR_INVALID_HANDLE;
    if (Target.Captured || Found->Captured)
      return waitInCapture(Current, Target, *Found);
    if (Found->Owner == &Current)
      Current.Work.mark(Target, Found->Recorded);
    else
      Current.Work.enqueue(Target, [Foreign = *Found] {
        Foreign.Owner->Work.wait(Foreign.Recorded);
        return CUDA_SUCCESS;
      });
    return CUDA_SUCCESS;
  });
}

CUresult cuEventCreate(CUevent *Handle, unsigned Flags) {
  return callInContext(__func__, [&](Context &Current) {
    const Event Fresh{&Current, !(Flags & CU_EVENT_DISABLE_TIMING)};
    return Handle ? give(Handle, driver().Events.add(Fresh)) : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuEventDestroy_v2(CUevent Handle) {
  return callInitialized(__func__, [&] { return driver().Events.remove(Handle); });
}

CUresult cuEventRecord(CUevent Handle, CUstream Stream) {
  return callOnStream(__func__, Stream, [&](Context &Current, Queue &Target) {
    Event *Found = driver().Events.find(Handle);
    if (!Found || Found->Owner != &Current)
      return CUDA_ERROR_INVALID_HANDLE;
    Found->Captured = Target.Captured;
    if (Target.Captured) {
      Found->Seen = Target.Captured->Members[Target.shared_from_this()];
      return CUDA_SUCCESS;
    }
    if (Found->HasTiming) {
      Found->Nanoseconds = std::make_shared<uint64_t>();
      Current.Work.enqueue(Target, [&Current, Time = Found->Nanoseconds] {
        *Time = Current.Nanoseconds;
        return CUDA_SUCCESS;
      });
    }
    Found->Recorded = Current.Work.mark(Target);
    return CUDA_SUCCESS;
  });
}

CUresult cuEventSynchronize(CUevent Handle) {
  return callOnEvent(__func__, Handle, [](Event &E) { return E.Owner->Work.wait(E.Recorded); });
}

CUresult cuEventQuery(CUevent Handle) {
  return callOnEvent(__func__, Handle, [](Event &E) { return E.Owner->Work.poll(E.Recorded); });
}

// The name that every driver has, which cuda.h hides from CUDA 12.8 on.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *Milliseconds, CUevent Start, CUevent End) {
  return callOnEvent(__func__, End, [&](Event &To) {
    const Event *From = driver().Events.find(Start);
    if (!From || From->Owner != To.Owner || !From->Nanoseconds || !To.Nanoseconds)
      return CUDA_ERROR_INVALID_HANDLE;
    if (!From->Recorded.reached() || !To.Recorded.reached())
      return CUDA_ERROR_NOT_READY;
    return give(Milliseconds, static_cast<int64_t>(*To.Nanoseconds - *From->Nanoseconds) / 1e6);
  });
}
