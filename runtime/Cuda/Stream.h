// A CUDA stream, with the memory that the launches on it share.
#pragma once

#include "Choice/Chooser.h"
#include "Device.h"

#include <axle/detail/runtime.h>

#include <atomic>
#include <deque>
#include <memory>

namespace axle::runtime {

class Graph;
struct LoadedVariant;
class Origin;

/// Whether marking the stream's work or waiting for it would ruin a capture. If the driver cannot
/// tell, the call that follows will say why.
bool isCapturing(const Device &Gpu, CUstream Handle);

struct ChosenStage {
  StageCall Call;
  LoadedVariant *Code; // null if there is nothing to do
};

/// What a launch computes on the host. It is kept so that a warm launch allocates nothing.
struct LaunchSpace {
  std::vector<detail::region> Arrays; // as the kernel gets them, by parameter
  std::vector<std::int64_t> Sizes;
  std::vector<std::uint64_t> Bytes, Addresses; // by buffer
  std::vector<std::uint64_t> Words;            // all stages' parameter blocks
  std::vector<ChosenStage> Stages;
  struct Piece {
    CUdeviceptr Address;
    std::uint64_t Bytes;
    bool IsSpare; // the block that had it has ended
    bool IsCallers = false;
  };
  std::vector<Piece> Owned; // freed when the launch ends
};

/// Lives on after `retire` for as long as an allocation remembers it. Methods need a
/// `ContextScope`.
///
/// While it is captured, all the memory that it hands out is the graph's, and the rest of the
/// runtime sees the stream as ending where the capture began. A capture that other code began
/// counts as one of Axle's for the length of each turn.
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
    explicit Turn(Stream &Taken) : Taken(Taken), Scope(Taken.Gpu), Guard(Taken.Lock) {
      if (Taken.isCapturedElsewhere())
        Taken.enterForeignCapture();
      else
        Taken.HasWork = true;
    }
    ~Turn() {
      if (Taken.ForeignCapture)
        Taken.leaveForeignCapture();
      else if (Taken.Handle == CU_STREAM_PER_THREAD && !Taken.Capturing)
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

  /// Call before queuing work on the elements. Throws if they leave their array or this GPU.
  void use(const detail::region &Elements, bool Writes);

  /// Memory for the work that is queued between these two calls.
  CUdeviceptr allocate(std::uint64_t Bytes);
  void free(CUdeviceptr Address) noexcept;

  /// The memory of a new `array`.
  CUdeviceptr allocateArray(const detail::region &Layout);

  /// At least \p Bytes that only this stream's launches use, with any contents.
  CUdeviceptr scratch(std::uint64_t Bytes) { return reserve(Kept.Scratch, Bytes); }

  /// Likewise, for temporaries that last through several stages.
  CUdeviceptr smallArea(std::uint64_t Bytes) { return reserve(Kept.Small, Bytes); }

  /// At least \p Bytes that hold zeros, and tags of epochs that are over.
  CUdeviceptr arena(std::uint64_t Bytes);
  std::uint32_t nextEpoch();

  /// For when a stage stopped half way, and may have left counters in the arena.
  void discardArena() noexcept { release(Kept.Arena); }

  /// Where kernels that are queued now record a fault.
  format::FaultRecord *faultRecord() const;
  std::byte *values() const { return Page + (Device::PinnedPageBytes - ValueBytes); }

  /// Makes the next wait also report the faults in \p Other's record.
  void watch(const std::shared_ptr<Stream> &Other);

  /// Destroys a graph once the work so far is done. To do so earlier would wait for it.
  void discardLater(CUgraphExec Used) noexcept;

  /// Call once the code has been queued.
  void noteLaunch(const Origin &Code);

  /// Like `precede`, and also for a stream that is fleeting or captured.
  void precedeInTurn(CUstream Other);

  /// Where the next kernel goes: here, unless a launch is recording a part of itself.
  CUstream target() const { return Recorder ? Recorder : Handle; }

  /// The graph that work goes to, if any.
  Graph *graph() const { return Capturing; }

  /// Where what must come before the stream's next work can be queued.
  CUstream uncapturedHandle() const;

  /// Call before the driver's capture begins here, and after it has ended.
  void enterCapture(Graph &Into);
  void leaveCapture() noexcept;

  // From any thread, outside a turn on this stream:

  /// Gives up the handle, once any capture is over. Pending work still runs.
  void retire() noexcept;

  /// Like `wait`, also after `retire`, in order to read some elements. Throws if a capture that
  /// other code began has yet to write them.
  void join(const detail::region &Elements);

  /// Waits, and leaves any fault for another call to report.
  void drain() noexcept;

  /// Like `wait`, but for an event that was recorded here.
  void await(CUevent Recorded);

  /// Makes later work on \p Other, a stream of the current context, wait for this stream's work so
  /// far. While other code captures this stream that work cannot be marked, so the host waits.
  void precede(CUstream Other);

  /// Frees memory in this stream's order, unless the handle cannot be used for that.
  bool tryFree(CUdeviceptr Address);

  /// Whether a kernel is known to have broken a rule, which `join` then reports. Needs no lock.
  bool hasOwnOrSharedFault() const;

  /// Whether it is retired, and has neither work left nor a fault to report.
  bool isSpent();

  /// The handle, for code that is not Axle's.
  CUstream expose();

  /// Throws if work cannot be queued outside a graph, as on the default stream while a stream that
  /// blocks on it is captured.
  void checkUncaptured() const;

  Device &Gpu;
  CUstream Handle;
  bool IsFleeting = false; // its owner may destroy the handle between turns
  CUstream Recorder = nullptr;
  LaunchSpace Space;
  LaunchSpace CopySpace;   // apart, since a launch may copy its arguments
  std::uint64_t Grids = 0; // launched so far
  std::uint32_t Epoch = 0; // the last one used

private:
  struct Area {
    CUdeviceptr Address = 0;
    std::uint64_t Bytes = 0;
  };
  struct KeptAreas {
    Area Scratch, Small, Arena;
  };

  /// Whether `End` is kept at the end of the work, because other threads cannot use the handle.
  bool endIsRecorded() const {
    return Retired || (Capturing && !ForeignCapture) || Handle == CU_STREAM_PER_THREAD;
  }

  /// Whether a capture that CUDA's own interface began has taken the stream, or blocks it.
  bool isCapturedElsewhere() const {
    return !Capturing && IsExposed.load(std::memory_order_relaxed) && isCapturing(Gpu, Handle);
  }
  /// Whether the end of the work can be neither marked nor waited for from outside a turn.
  bool isOutOfReach() const { return IsFleeting || isCapturedElsewhere(); }
  void enterForeignCapture();
  void leaveForeignCapture() noexcept;
  void switchTo(Graph *Into) noexcept;

  format::FaultRecord *ownRecord() const { return reinterpret_cast<format::FaultRecord *>(Page); }
  CUdeviceptr reserve(Area &Old, std::uint64_t Bytes);
  void release(Area &Old) noexcept;
  void discardGraphs(bool AlsoRunning) noexcept;
  void retireNow() noexcept;
  void waitForEnd();
  void checkWait(CUresult Result, const char *Call) const;
  bool hasOwnOrWatchedFault() const;
  void throwFault();

  std::mutex Lock;
  /// Guards `End`. `Retired` and `Capturing` change under both locks. No other lock is taken under
  /// this one, so streams can wait for each other from within their turns.
  std::mutex EndLock;
  CUevent End = nullptr;
  bool Retired = false;
  std::atomic<bool> HasWork = false; // outside graphs, ever
  const bool OwnsHandle;
  std::atomic<bool> IsExposed;
  std::byte *Page = nullptr; // pinned: the fault record, then the values
  std::vector<std::shared_ptr<Stream>> Watched;
  std::deque<std::pair<CUgraphExec, CUevent>> Discarded;
  const Origin *LastLaunch = nullptr;
  KeptAreas Kept;

  Graph *Capturing = nullptr;
  std::shared_ptr<Graph> ForeignCapture; // the same, if other code began it
  KeptAreas KeptBeforeCapture;
  std::uint32_t EpochBeforeCapture = 0;
  bool RetiresAfterCapture = false;
};

/// The streams that have run some code, which cannot go away before their work is done.
class StreamSet {
public:
  void add(Stream &User);
  std::vector<std::shared_ptr<Stream>> take();

private:
  std::mutex Lock;
  std::vector<std::shared_ptr<Stream>> Members;
};

} // namespace axle::runtime
