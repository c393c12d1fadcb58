// Elements cross the bus in one run, laid out as on the host but without gaps, since the device is
// the faster at rearranging them. Gaps in a destination are never written: other work may own them.

#include "Transfer.h"

#include "DeviceCopy.h"
#include "Overlap.h"

namespace axle::runtime {
namespace {

/// Device memory for the work that is enqueued while this lives.
class Staging {
public:
  Staging(Stream &Queue, const region &Layout)
      : Queue(Queue), Begin(Queue.Gpu.allocate(rangeOf(Layout).size(), Queue.Handle)),
        Elements(movedTo(Layout, Begin)) {}
  ~Staging() { Queue.Gpu.free(Begin, Queue.Handle); }
  Staging(const Staging &) = delete;
  Staging &operator=(const Staging &) = delete;

  Stream &Queue;
  const CUdeviceptr Begin;
  const region Elements;
};

bool isOneRun(const region &From, const region &To) { return Runs(From, To).Rank == 0; }

void finish(Stream &Queue) { AXLE_CHECKED(Queue.Gpu.Api, cuStreamSynchronize, Queue.Handle); }

/// The driver has read pageable memory when a copy returns, but reads any other in stream order.
bool isPageable(const Driver &Api, const region &OnHost) {
  CUpointer_attribute Which = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned Type = 0;
  void *Answer = &Type;
  AXLE_CHECKED(Api, cuPointerGetAttributes, 1, &Which, &Answer, addressOf(OnHost.data));
  return Type == 0;
}

/// \p R without its gaps, unless it is smaller as it is, as a sliding window is.
region compactLike(const region &R) {
  const region Packed = packedLike(R);
  return rangeOf(Packed).size() < rangeOf(R).size() ? Packed : R;
}

} // namespace

void upload(Stream &Queue, const region &From, const region &To, bool MayReadLater) {
  if (To.size() == 0)
    return;
  if (const Runs Direct(From, To); Direct.Rank == 0) {
    AXLE_CHECKED(Queue.Gpu.Api, cuMemcpyHtoDAsync_v2, Direct.To, pointerTo(Direct.From),
                 Direct.Bytes, Queue.Handle);
    if (!MayReadLater && !isPageable(Queue.Gpu.Api, From))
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
