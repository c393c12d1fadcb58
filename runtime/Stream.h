// A CUDA stream, with the memory that the launches on it share.
#pragma once

#include "Chooser.h"
#include "Device.h"

#include <axle/detail/runtime.h>

#include <memory>

namespace axle::runtime {

class Kernel;

/// What a launch computes on the host. It is kept so that a warm launch allocates nothing.
struct LaunchSpace {
  struct ChosenStage {
    StageCall Call;
    CUfunction Function;
  };

  std::vector<detail::region> Arrays; // as the kernel gets them, by parameter
  std::vector<std::int64_t> Sizes;
  std::vector<std::uint64_t> Bytes, Addresses; // by buffer
  std::vector<std::uint64_t> Words;            // all stages' parameter blocks
  std::vector<ChosenStage> Stages;
  std::vector<CUdeviceptr> Owned; // freed when the launch ends
};

/// Lives on after `retire` for as long as an allocation remembers it. Methods need a
/// `ContextScope`.
class Stream : public std::enable_shared_from_this<Stream> {
public:
  /// Room in pinned memory for a launch's returned values.
  static constexpr std::size_t ValueBytes = Device::PinnedPageBytes - 256;

  /// With a null \p Borrowed, creates a stream.
  Stream(Device &Gpu, CUstream Borrowed);
  ~Stream();
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;

  /// One thread's exclusive use of a stream, with the context current.
  class Turn {
  public:
    explicit Turn(Stream &Taken) : Taken(Taken), Scope(Taken.Gpu), Guard(Taken.Lock) {}
    ~Turn() {
      if (Taken.Handle == CU_STREAM_PER_THREAD)
        Taken.Gpu.Api.cuEventRecord(Taken.End, Taken.Handle);
    }
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;

  private:
    Stream &Taken;
    ContextScope Scope;
    std::lock_guard<std::mutex> Guard;
  };

  // Within a turn:

  /// Waits for all work so far, then throws for the first rule that it broke.
  void wait();

  /// At least \p Bytes that only this stream's launches use, with any contents.
  CUdeviceptr scratch(std::uint64_t Bytes) { return reserve(Scratch, Bytes); }

  /// Likewise, for temporaries that last through several stages.
  CUdeviceptr smallArea(std::uint64_t Bytes) { return reserve(SmallArea, Bytes); }

  /// At least \p Bytes that hold zeros, and tags of epochs that are over.
  CUdeviceptr arena(std::uint64_t Bytes);
  std::uint32_t nextEpoch();

  /// For when a stage stopped half way, and may have left counters in the arena.
  void discardArena() noexcept { release(Arena); }

  format::FaultRecord *faultRecord() const { return reinterpret_cast<format::FaultRecord *>(Page); }
  std::byte *values() const { return Page + (Device::PinnedPageBytes - ValueBytes); }

  // From any thread, outside a turn on this stream:

  /// Gives up the handle. Pending work still runs.
  void retire() noexcept;

  /// Like `wait`, also after `retire`.
  void join();

  /// Makes later work on \p Other wait for this stream's work so far.
  void precede(CUstream Other);

  /// Frees memory in this stream's order, unless the handle can no longer be used.
  bool tryFree(CUdeviceptr Address);

  /// Whether it is retired, and has neither work left nor a fault to report.
  bool isSpent();

  Device &Gpu;
  CUstream Handle;
  LaunchSpace Space;
  LaunchSpace CopySpace; // apart, since a launch may copy its arguments
  const Kernel *LastKernel = nullptr;
  std::uint32_t Epoch = 0; // the last one used

private:
  struct Area {
    CUdeviceptr Address = 0;
    std::uint64_t Bytes = 0;
  };

  /// Whether `End` is kept at the end of the work, because other threads cannot use the handle.
  bool endIsRecorded() const { return Retired || Handle == CU_STREAM_PER_THREAD; }

  CUdeviceptr reserve(Area &Kept, std::uint64_t Bytes);
  void release(Area &Old) noexcept;
  void reportWait(CUresult Result, const char *Call);

  std::mutex Lock;
  /// Guards `End` and `Retired`. No other lock is taken under it, so streams can wait for each
  /// other from within their turns.
  std::mutex EndLock;
  CUevent End = nullptr;
  bool Retired = false;
  const bool OwnsHandle;
  std::byte *Page = nullptr; // pinned: the fault record, then the values
  Area Scratch, SmallArea, Arena;
};

} // namespace axle::runtime

struct axle::detail::stream_state {
  std::shared_ptr<runtime::Stream> Queue;
};
