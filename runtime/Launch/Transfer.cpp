// Elements cross the bus in one run, laid out as on the host but without gaps, since the device is
// the faster at rearranging them. Gaps in a destination are never written: other work may own them.

#include "Transfer.h"

#include "Cuda/Graph.h"
#include "DeviceCopy.h"
#include "Memory/Overlap.h"
#include "StagedCopy.h"

#include <utility>

namespace axle::runtime {
namespace {

/// Device memory for the work that is enqueued while this lives.
class Staging {
public:
  Staging(Stream &Queue, const region &Layout)
      : Queue(Queue), Begin(Queue.allocate(rangeOf(Layout).size())),
        Elements(movedTo(Layout, Begin)) {}
  ~Staging() { Queue.free(Begin); }
  Staging(const Staging &) = delete;
  Staging &operator=(const Staging &) = delete;

  Stream &Queue;
  const CUdeviceptr Begin;
  const region Elements;
};

bool isOneRun(const region &From, const region &To) { return Runs(From, To).Rank == 0; }

void finish(Stream &Queue) { AXLE_CHECKED(Queue.Gpu.Api, cuStreamSynchronize, Queue.Handle); }

bool isPageable(const CudaApi &Api, const region &OnHost) {
  CUpointer_attribute Which = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned Type = 0;
  void *Answer = &Type;
  AXLE_CHECKED(Api, cuPointerGetAttributes, 1, &Which, &Answer, addressOf(OnHost.data));
  return Type == 0;
}

} // namespace

region compactLike(const region &R) {
  const region Packed = packedLike(R);
  return rangeOf(Packed).size() < rangeOf(R).size() ? Packed : R;
}

void upload(Stream &Queue, const region &From, const region &To, bool MayReadLater) {
  if (To.size() == 0)
    return;
  if (const Runs Direct(From, To); Direct.Rank == 0) {
    const bool IsPageable = isPageable(Queue.Gpu.Api, From);
    if (Queue.graph() && (!MayReadLater || IsPageable))
      return AXLE_CHECKED(Queue.Gpu.Api, cuMemcpyDtoDAsync_v2, Direct.To,
                          Queue.graph()->freeze(pointerTo(Direct.From), Direct.Bytes), Direct.Bytes,
                          Queue.Handle);
    if (IsPageable)
      return stageIn(Queue, pointerTo(Direct.From), Direct.To, Direct.Bytes);
    AXLE_CHECKED(Queue.Gpu.Api, cuMemcpyHtoDAsync_v2, Direct.To, pointerTo(Direct.From),
                 Direct.Bytes, Queue.Handle);
    if (!MayReadLater)
      finish(Queue);
    return;
  }
  const region Packed = packedLike(From);
  if (!isOneRun(From, Packed))
    return upload(Queue, HostBuffer::copyOf(From).Elements, To, /*MayReadLater=*/true);
  const Staging Arrived(Queue, Packed);
  upload(Queue, From, Arrived.Elements, MayReadLater);
  copyApart(Queue, Arrived.Elements, To);
}

void download(Stream &Queue, const region &From, const region &To) {
  if (To.size() == 0)
    return;
  if (const Runs Direct(From, To); Direct.Rank == 0) {
    if (std::cmp_greater(Direct.Bytes, PinnedPieces::PieceBytes) && isPageable(Queue.Gpu.Api, To))
      return stageOut(Queue, Direct.From, pointerTo(Direct.To), Direct.Bytes);
    AXLE_CHECKED(Queue.Gpu.Api, cuMemcpyDtoHAsync_v2, pointerTo(Direct.To), Direct.From,
                 Direct.Bytes, Queue.Handle);
    return finish(Queue);
  }
  const region Packed = packedLike(To);
  if (!isOneRun(Packed, To)) {
    const HostBuffer Arrived(Packed);
    download(Queue, From, Arrived.Elements);
    return copyElements(Arrived.Elements, To);
  }
  const Staging Leaving(Queue, Packed);
  copyApart(Queue, From, Leaving.Elements);
  download(Queue, Leaving.Elements, To);
}

void copyOnDevice(Stream &Queue, const region &From, const region &To) {
  if (To.size() == 0 || areIdentical(From, To))
    return;
  if (!overlap(From, To))
    return copyApart(Queue, From, To);
  const Staging Room(Queue, compactLike(From));
  copyApart(Queue, takeSnapshot(Queue, From, Room.Begin), To);
}

void fetch(Stream &Queue, const Device &Peer, const region &From, const region &To) {
  auto Move = [&](CUdeviceptr Target, CUdeviceptr Source, std::uint64_t Bytes) {
    AXLE_CHECKED(Queue.Gpu.Api, cuMemcpyPeerAsync, Target, Queue.Gpu.Context, Source, Peer.Context,
                 Bytes, Queue.Handle);
  };
  if (const Runs Direct(From, To); Direct.Rank == 0)
    return Move(Direct.To, Direct.From, Direct.Bytes);
  // This GPU's kernels cannot read the peer's memory, so the gaps come along.
  const Staging Arrived(Queue, From);
  Move(Arrived.Begin, rangeOf(From).Begin, rangeOf(From).size());
  copyApart(Queue, Arrived.Elements, To);
}

std::uint64_t snapshotBytes(const region &From) { return rangeOf(compactLike(From)).size(); }

region takeSnapshot(Stream &Queue, const region &From, CUdeviceptr Begin) {
  const region Copy = movedTo(compactLike(From), Begin);
  const ByteRange Range = rangeOf(From);
  if (rangeOf(Copy).size() < Range.size())
    copyApart(Queue, From, Copy);
  else
    AXLE_CHECKED(Queue.Gpu.Api, cuMemcpyDtoDAsync_v2, Begin, Range.Begin, Range.size(),
                 Queue.Handle);
  return Copy;
}

} // namespace axle::runtime
