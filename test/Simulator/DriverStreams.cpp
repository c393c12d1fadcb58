// The entry points for streams and events.

#include "Driver.h"

using namespace axle::sim;

namespace {

/// An event knows its context, so none need be current.
template <typename Body> CUresult callOnEvent(const char *Name, CUevent Handle, Body Run) {
  return callInitialized(Name, [&] {
    Event *Found = driver().Events.find(Handle);
    return Found ? Run(Found->Owner->Work, Found->Recorded) : CUDA_ERROR_INVALID_HANDLE;
  });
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

CUresult cuStreamSynchronize(CUstream Handle) {
  return callOnStream(__func__, Handle, [](Context &Current, Queue &Target) {
    return Current.Work.wait(Current.Work.endOf(Target));
  });
}

CUresult cuStreamQuery(CUstream Handle) {
  return callOnStream(__func__, Handle, [](Context &Current, Queue &Target) {
    return Current.Work.poll(Current.Work.endOf(Target));
  });
}

CUresult cuStreamWaitEvent(CUstream Handle, CUevent Awaited, unsigned /*Flags*/) {
  return callOnStream(__func__, Handle, [&](Context &Current, Queue &Target) {
    Event *Found = driver().Events.find(Awaited);
    if (!Found)
      return CUDA_ERROR_INVALID_HANDLE;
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

CUresult cuEventCreate(CUevent *Handle, unsigned /*Flags*/) {
  return callInContext(__func__, [&](Context &Current) {
    return Handle ? give(Handle, driver().Events.add({&Current, {}})) : CUDA_ERROR_INVALID_VALUE;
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
    Found->Recorded = Current.Work.mark(Target);
    return CUDA_SUCCESS;
  });
}

CUresult cuEventSynchronize(CUevent Handle) {
  return callOnEvent(__func__, Handle, [](Streams &Work, Marker &At) { return Work.wait(At); });
}

CUresult cuEventQuery(CUevent Handle) {
  return callOnEvent(__func__, Handle, [](Streams &Work, Marker &At) { return Work.poll(At); });
}
