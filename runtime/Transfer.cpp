// The driver copies runs of bytes, or rows at a fixed pitch. Any other rearrangement is done on the
// host. Gaps in a destination are never written, since other work may own them.

#include "Transfer.h"

#include "Overlap.h"

namespace axle::runtime {
namespace {

enum class Direction { Up, Down, Within };

/// A driver call takes about as long as moving this much through the host.
constexpr index_t BytesPerCall = 16 * 1024;

void enqueueRun(Stream &Queue, Direction Way, std::uint64_t From, std::uint64_t To,
                std::uint64_t Bytes) {
  const Driver &Api = Queue.Gpu.Api;
  switch (Way) {
  case Direction::Up:
    return AXLE_CHECKED(Api, cuMemcpyHtoDAsync_v2, To, pointerTo(From), Bytes, Queue.Handle);
  case Direction::Down:
    return AXLE_CHECKED(Api, cuMemcpyDtoHAsync_v2, pointerTo(To), From, Bytes, Queue.Handle);
  case Direction::Within:
    return AXLE_CHECKED(Api, cuMemcpyDtoDAsync_v2, To, From, Bytes, Queue.Handle);
  }
}

/// Whether one call can copy the runs along the innermost axis.
bool hasRows(const Stream &Queue, const Runs &All) {
  if (All.Rank == 0 || !Queue.Gpu.Api.cuMemcpy2DAsync_v2)
    return false;
  auto IsPitch = [&](index_t Stride) { return All.Bytes <= Stride && Stride <= INT32_MAX; };
  const Runs::Axis &Rows = All.Axes[All.Rank - 1];
  return IsPitch(Rows.FromStride) && IsPitch(Rows.ToStride);
}

index_t countCalls(const Stream &Queue, const Runs &All) {
  return hasRows(Queue, All) ? All.count() / All.Axes[All.Rank - 1].Count : All.count();
}

void enqueueRows(Stream &Queue, Direction Way, std::uint64_t From, std::uint64_t To, index_t Bytes,
                 const Runs::Axis &Rows) {
  CUDA_MEMCPY2D Copy{};
  Copy.srcMemoryType = Way == Direction::Up ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  Copy.dstMemoryType = Way == Direction::Down ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  Copy.srcHost = pointerTo(From);
  Copy.srcDevice = From;
  Copy.dstHost = pointerTo(To);
  Copy.dstDevice = To;
  Copy.srcPitch = Rows.FromStride;
  Copy.dstPitch = Rows.ToStride;
  Copy.WidthInBytes = Bytes;
  Copy.Height = Rows.Count;
  const CUresult Result = Queue.Gpu.Api.cuMemcpy2DAsync_v2(&Copy, Queue.Handle);
  if (Result != CUDA_ERROR_INVALID_VALUE)
    return Queue.Gpu.Api.check(Result, "cuMemcpy2DAsync_v2");
  // The driver may refuse a pitch that it did not choose.
  for (index_t Row = 0; Row < Rows.Count; ++Row)
    enqueueRun(Queue, Way, From + Row * Rows.FromStride, To + Row * Rows.ToStride, Bytes);
}

void enqueue(Stream &Queue, Direction Way, Runs All) {
  if (!hasRows(Queue, All))
    return All.forEach(
        [&](std::uint64_t From, std::uint64_t To) { enqueueRun(Queue, Way, From, To, All.Bytes); });
  const Runs::Axis Rows = All.Axes[--All.Rank];
  All.forEach([&](std::uint64_t From, std::uint64_t To) {
    enqueueRows(Queue, Way, From, To, All.Bytes, Rows);
  });
}

void finish(Stream &Queue) { AXLE_CHECKED(Queue.Gpu.Api, cuStreamSynchronize, Queue.Handle); }

/// The driver has read pageable memory when a copy returns, but reads any other in stream order.
bool isPageable(const Driver &Api, const region &OnHost) {
  CUpointer_attribute Which = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned Type = 0;
  void *Answer = &Type;
  AXLE_CHECKED(Api, cuPointerGetAttributes, 1, &Which, &Answer, addressOf(OnHost.data));
  return Type == 0;
}

/// Brings device elements to the host in whichever layout is fastest.
HostBuffer fetch(Stream &Queue, const region &From) {
  const ByteRange Range = rangeOf(From);
  const region Packed = packedLike(From);
  const Runs Gathered(From, Packed);
  const bool GapsAreCheap =
      Range.size() <= 4 * rangeOf(Packed).size() + countCalls(Queue, Gathered) * BytesPerCall;

  HostBuffer Copy(GapsAreCheap ? From : Packed);
  if (GapsAreCheap)
    enqueueRun(Queue, Direction::Down, Range.Begin, addressOf(Copy.Storage.get()), Range.size());
  else
    enqueue(Queue, Direction::Down, Runs(From, Copy.Elements));
  finish(Queue);
  return Copy;
}

void copyApart(Stream &Queue, const region &From, const region &To) {
  const Runs Direct(From, To);
  const index_t CallsThroughHost =
      16 + countCalls(Queue, Runs(packedLike(To), To)) + To.size() * To.element_size / BytesPerCall;
  if (countCalls(Queue, Direct) <= CallsThroughHost)
    enqueue(Queue, Direction::Within, Direct);
  else
    upload(Queue, fetch(Queue, From).Elements, To);
}

} // namespace

void upload(Stream &Queue, const region &From, const region &To, bool MayReadLater) {
  if (To.size() == 0)
    return;
  if (const Runs Direct(From, To); Direct.count() == 1) {
    enqueue(Queue, Direction::Up, Direct);
    if (!MayReadLater && !isPageable(Queue.Gpu.Api, From))
      finish(Queue);
    return;
  }
  const HostBuffer Packed(packedLike(To));
  copyElements(From, Packed.Elements);
  enqueue(Queue, Direction::Up, Runs(Packed.Elements, To));
}

void download(Stream &Queue, const region &From, const region &To) {
  if (To.size() == 0)
    return;
  if (const Runs Direct(From, To); Direct.count() == 1) {
    enqueue(Queue, Direction::Down, Direct);
    return finish(Queue);
  }
  copyElements(fetch(Queue, From).Elements, To);
}

void copyOnDevice(Stream &Queue, const region &From, const region &To) {
  if (To.size() == 0 || areIdentical(From, To))
    return;
  if (!overlap(From, To))
    return copyApart(Queue, From, To);

  const CUdeviceptr Clone = Queue.Gpu.allocate(rangeOf(From).size(), Queue.Handle);
  try {
    copyApart(Queue, cloneRange(Queue, From, Clone), To);
  } catch (...) {
    Queue.Gpu.free(Clone, Queue.Handle);
    throw;
  }
  Queue.Gpu.free(Clone, Queue.Handle);
}

region cloneRange(Stream &Queue, const region &From, CUdeviceptr Begin) {
  const ByteRange Range = rangeOf(From);
  enqueueRun(Queue, Direction::Within, Range.Begin, Begin, Range.size());
  return movedTo(From, Begin);
}

} // namespace axle::runtime
