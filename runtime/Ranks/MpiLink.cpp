#include "Link.h"

#include "Cpu/Workspace.h"
#include "Cuda/Event.h"

#include <algorithm>
#include <utility>

namespace axle::runtime {
namespace {

class HostLink : public Link {
public:
  explicit HostLink(const detail::ranks &Group) : Group(Group) {}

  void start(const Exchange &What) override {
    inParts(What.Receives,
            [&](std::byte *To, int Bytes, int Peer) { Group.receive(To, Bytes, Peer); });
    inParts(What.Sends,
            [&](std::byte *From, int Bytes, int Peer) { Group.send(From, Bytes, Peer); });
  }

  void finish(const Exchange &What) override {
    if (What.BytesForAll > 0)
      Group.all_gather(Mail, Mail + What.BytesForAll, static_cast<int>(What.BytesForAll));
    else
      Group.finish();
  }

private:
  /// MPI counts in `int`.
  template <typename Action> void inParts(const std::vector<Message> &All, Action Do) {
    constexpr std::int64_t MostBytes = 1 << 30;
    for (const auto &[Peer, Offset, Bytes] : All)
      for (std::int64_t Done = 0; Done < Bytes; Done += MostBytes)
        Do(Mail + Offset + Done, static_cast<int>(std::min(Bytes - Done, MostBytes)), Peer);
  }

  void replaceMail(std::int64_t Bytes) override {
    Memory = {};
    Mail = (Memory = Workspace(Bytes)).data();
  }

  const detail::ranks &Group;
  Workspace Memory;
};

/// The host sends once the GPU has filled the mail, while that goes on with what was queued since.
class PinnedLink final : public HostLink {
public:
  PinnedLink(const detail::ranks &Group, Stream &Queue)
      : HostLink(Group), Queue(Queue), Api(Queue.Gpu.Api), Packed(Queue) {}
  ~PinnedLink() override {
    cleanUp(Queue.Gpu, [&] { release(); });
  }

  void start(const Exchange &) override { Marked = Api.cuEventRecord(Packed.Handle, Queue.Handle); }

  void finish(const Exchange &What) override {
    const CUresult Waited = Api.cuEventSynchronize(Packed.Handle);
    HostLink::start(What);
    HostLink::finish(What);
    if (Waited != CUDA_SUCCESS)
      Queue.wait(); // which names the kernel
    Api.check(Marked, "cuEventRecord");
    Api.check(Waited, "cuEventSynchronize");
  }

private:
  void release() {
    if (!Mail)
      return;
    Api.cuStreamSynchronize(Queue.Handle);
    Api.cuMemFreeHost(std::exchange(Mail, nullptr));
  }

  void replaceMail(std::int64_t Bytes) override {
    release();
    AXLE_CHECKED(Api, cuMemHostAlloc, reinterpret_cast<void **>(&Mail), Bytes,
                 CU_MEMHOSTALLOC_DEVICEMAP);
  }

  Stream &Queue;
  const CudaApi &Api;
  const Event Packed;
  CUresult Marked = CUDA_SUCCESS;
};

} // namespace

std::unique_ptr<Link> linkByMpi(const detail::ranks &Group, Stream *Queue) {
  return Queue ? std::make_unique<PinnedLink>(Group, *Queue) : std::make_unique<HostLink>(Group);
}

} // namespace axle::runtime
