// NCCL is opened at run time, so that programs build and start without it.
#include "Link.h"

#include "Cuda/Event.h"
#include "Memory/Strides.h"
#include "Settings/Settings.h"

#include <algorithm>
#include <cstdlib>
#include <dlfcn.h>
#include <utility>

namespace axle::runtime {
namespace {

/// The calls of NCCL 2.7 and later, with `int` for its enumerations.
struct Nccl {
  using Communicator = void *;
  struct Id {
    char Bytes[128];
  };
  static constexpr int Bytes = 1; // ncclUint8

  explicit Nccl(const char *Path) {
    // Never closed, since its threads outlive a communicator.
    void *Library = dlopen(Path, RTLD_NOW | RTLD_LOCAL);
    auto Load = [&]<typename Pointer>(Pointer &Function, const char *Name) {
      Function = Library ? reinterpret_cast<Pointer>(dlsym(Library, Name)) : nullptr;
      if (!Function)
        throw error(errc::load, std::string("cannot use NCCL: ") + dlerror());
    };
    Load(GetUniqueId, "ncclGetUniqueId");
    Load(CommInitRank, "ncclCommInitRank");
    Load(CommAbort, "ncclCommAbort");
    Load(GroupStart, "ncclGroupStart");
    Load(GroupEnd, "ncclGroupEnd");
    Load(Send, "ncclSend");
    Load(Recv, "ncclRecv");
    Load(AllGather, "ncclAllGather");
    Load(GetErrorString, "ncclGetErrorString");
  }

  void check(int Result, const char *Call) const {
    if (Result != 0)
      throw error(errc::driver, std::string(Call) + " failed: " + GetErrorString(Result));
  }

  int (*GetUniqueId)(Id *) = nullptr;
  int (*CommInitRank)(Communicator *, int, Id, int) = nullptr;
  int (*CommAbort)(Communicator) = nullptr;
  int (*GroupStart)() = nullptr;
  int (*GroupEnd)() = nullptr;
  int (*Send)(const void *, std::size_t, int, int, Communicator, CUstream) = nullptr;
  int (*Recv)(void *, std::size_t, int, int, Communicator, CUstream) = nullptr;
  int (*AllGather)(const void *, void *, std::size_t, int, Communicator, CUstream) = nullptr;
  const char *(*GetErrorString)(int) = nullptr;
};

/// Messages go on a stream of their own, beside the work that does not need them.
class NcclLink final : public Link {
public:
  NcclLink(const char *Path, Stream &Queue)
      : Calls(Path), Queue(Queue), Api(Queue.Gpu.Api), Mark(Queue) {
    AXLE_CHECKED(Api, cuStreamCreate, &Side, CU_STREAM_NON_BLOCKING);
  }

  /// Aborting needs no other rank, and ends the kernels that wait for one.
  ~NcclLink() override {
    cleanUp(Queue.Gpu, [&] {
      if (Peers)
        Calls.CommAbort(Peers);
      release();
      Api.cuStreamDestroy_v2(Side);
    });
  }

  void start(const Exchange &What) override {
    order(Queue.Handle, Side);
    if (What.BytesForAll > 0)
      return Calls.check(Calls.AllGather(Mail, Mail + What.BytesForAll, What.BytesForAll,
                                         Nccl::Bytes, Peers, Side),
                         "ncclAllGather");
    // The group's end reports the first failure within it.
    Calls.GroupStart();
    for (const auto &[Peer, Offset, Bytes] : What.Sends)
      Calls.Send(Mail + Offset, Bytes, Nccl::Bytes, Peer, Peers, Side);
    for (const auto &[Peer, Offset, Bytes] : What.Receives)
      Calls.Recv(Mail + Offset, Bytes, Nccl::Bytes, Peer, Peers, Side);
    Calls.check(Calls.GroupEnd(), "ncclGroupEnd");
  }

  void finish(const Exchange &) override {
    order(Side, Queue.Handle);
    Api.check(std::exchange(Ordered, CUDA_SUCCESS), "cuEventRecord or cuStreamWaitEvent");
  }

  bool blocksDevice() const override { return true; }

  bool isBusy() override {
    const CUresult State = Api.cuEventQuery(Mark.Handle);
    if (State != CUDA_SUCCESS && State != CUDA_ERROR_NOT_READY)
      Queue.wait(); // which names the kernel
    return !Mark.hasHappened();
  }

  const Nccl Calls;
  Nccl::Communicator Peers = nullptr;

private:
  /// A failure waits until NCCL has been called, since other ranks' hosts may wait for that.
  void order(CUstream Earlier, CUstream Later) {
    for (const CUresult Result :
         {Api.cuEventRecord(Mark.Handle, Earlier), Api.cuStreamWaitEvent(Later, Mark.Handle, 0)})
      Ordered = Ordered == CUDA_SUCCESS ? Result : Ordered;
  }

  void release() {
    if (!Mail)
      return;
    Api.cuStreamSynchronize(Queue.Handle);
    Api.cuMemFree_v2(addressOf(std::exchange(Mail, nullptr)));
  }

  void replaceMail(std::int64_t Bytes) override {
    release();
    CUdeviceptr Address = 0;
    AXLE_CHECKED(Api, cuMemAlloc_v2, &Address, Bytes);
    Mail = pointerTo(Address);
  }

  Stream &Queue;
  const CudaApi &Api;
  const Event Mark; // between exchanges, at the end of the last
  CUstream Side = nullptr;
  CUresult Ordered = CUDA_SUCCESS;
};

} // namespace

std::unique_ptr<Link> linkByNccl(Agreement &All, Stream *Queue) {
  const std::string Asked = setting("AXLE_NCCL", "");
  const bool IsRequired = !Asked.empty() && Asked != "off";
  auto WorksForAll = [&](const std::function<void()> &Step) {
    bool Works = false;
    Agreement Alone(All.Group);
    (IsRequired ? All : Alone).attempt([&] {
      Step();
      Works = true;
    });
    return std::ranges::count(All.vote(Works), 0) == 0;
  };

  std::unique_ptr<NcclLink> Made;
  Nccl::Id Shared{};
  if (!WorksForAll([&] {
        if (!Queue || Asked == "off" || (All.Group.count == 1 && !IsRequired))
          throw error(errc::no_device, "AXLE_NCCL is set, but there is no GPU");
        Made = std::make_unique<NcclLink>(IsRequired ? Asked.c_str() : "libnccl.so.2", *Queue);
        if (All.Group.own == 0)
          Made->Calls.check(Made->Calls.GetUniqueId(&Shared), "ncclGetUniqueId");
      }))
    return nullptr;
  All.Group.broadcast(&Shared, sizeof Shared, 0);
  // This is where NCCL refuses ranks that share a GPU.
  if (!WorksForAll([&] {
        Made->Calls.check(
            Made->Calls.CommInitRank(&Made->Peers, All.Group.count, Shared, All.Group.own),
            "ncclCommInitRank");
      }))
    return nullptr;
  return Made;
}

} // namespace axle::runtime
