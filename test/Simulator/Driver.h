// The state behind the driver's entry points, and the checks that they all begin with.

#pragma once

#include "Graphics.h"
#include "Heap.h"
#include "InjectedFaults.h"
#include "Module.h"
#include "Settings.h"
#include "Streams.h"

#include <array>
#include <mutex>
#include <set>
#include <span>

namespace axle::sim {

/// A device's primary context.
struct Context {
  int Device;
  Streams Work;
  std::vector<std::shared_ptr<Capture>> Captures = {};
  /// Only kernels take time.
  uint64_t Nanoseconds = 0;

  /// Invalidates the captures that \p Conflicts picks, and says if there were any.
  template <typename Predicate> bool invalidateCaptures(Predicate Conflicts) {
    bool Any = false;
    for (const std::shared_ptr<Capture> &Open : Captures)
      if (Conflicts(*Open))
        Any = Open->Invalidated = true;
    return Any;
  }

  /// For a call that allocates or waits, which only a relaxed capture tolerates.
  CUresult checkUnsafeCall();
};

struct Stream {
  Context *Owner;
  std::shared_ptr<Queue> Work;
};

struct Event {
  Context *Owner;
  bool HasTiming;
  Marker Recorded = {};
  /// When it happened. Null until it is recorded.
  std::shared_ptr<uint64_t> Nanoseconds = nullptr;
  /// Null unless it was last recorded in a capture.
  std::shared_ptr<Capture> Captured = nullptr;
  Frontier Seen = {};
};

struct Graph {
  Context *Owner;
  std::vector<std::function<CUresult()>> Operations;
  Marker LastRun = {};
  std::vector<UserObject> Retained = {};
  /// Of a conditional node's body: where its operations go when their capture ends.
  std::shared_ptr<std::vector<std::function<CUresult()>>> Body = nullptr;
  /// The conditions that were made for it, and have no node yet.
  std::set<CUgraphConditionalHandle> Unused = {};
};

/// The options of a load or a link, which live in the caller's arrays.
struct JitOptions {
  std::span<CUjit_option> Names;
  void **Values;

  /// Also empties the log of information.
  void writeErrors(std::string_view Text) const;
};

/// PTX that holds this name cannot be loaded without being linked.
inline constexpr std::string_view DeviceRuntimeSymbol = "__cudaCDP2LaunchDevice";

struct Link {
  JitOptions Options;
  std::string Ptx = {};
  bool HasLibrary = false;
};

struct Function {
  Context *Owner;
  /// Keeps its module's code alive, for launches that are still queued when that is unloaded.
  std::shared_ptr<const Kernel> Code;
  unsigned MaxSharedBytes;
  unsigned MaxClusterBlocks = 8;
};

struct LoadedModule {
  std::map<std::string, CUfunction> Functions;
};

struct Pool {
  int Device;
};

/// Objects by handle. No handle is used twice, so a stale one is always refused.
template <typename Handle, typename Object> class HandleTable {
public:
  Handle add(Object New) {
    auto Fresh = reinterpret_cast<Handle>(Next++);
    Objects.emplace(Fresh, std::move(New));
    return Fresh;
  }

  Object *find(Handle Key) {
    auto Found = Objects.find(Key);
    return Found == Objects.end() ? nullptr : &Found->second;
  }

  CUresult remove(Handle Key) {
    return Objects.erase(Key) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
  }

  size_t size() const { return Objects.size(); }

private:
  std::unordered_map<Handle, Object> Objects;
  uintptr_t Next = 0x1000; ///< Above the built-in streams' handles.
};

struct Driver {
  /// Held throughout each call, and so also while kernels run.
  std::mutex Lock;
  InjectedFaults Injected;
  bool Initialized = false;
  Random Seeds{settings().Seed};
  Heap Memory{Seeds.next()};
  std::deque<Context> Contexts;
  HandleTable<CUstream, Stream> UserStreams;
  HandleTable<CUevent, Event> Events;
  HandleTable<CUmodule, LoadedModule> Modules;
  HandleTable<CUfunction, Function> Functions;
  HandleTable<CUmemoryPool, Pool> Pools;
  HandleTable<CUgraph, Graph> Graphs;
  HandleTable<CUgraphExec, Graph> Executables;
  HandleTable<CUlinkState, Link> Links;
  HandleTable<CUuserObject, UserObject> UserObjects;
  HandleTable<CUarray, Texels> Arrays;
  HandleTable<void *, Texture> Textures;
  HandleTable<CUgraphicsResource, unsigned> GlResources;
  std::deque<GlBuffer> GlBuffers;   ///< By name, from 1.
  std::vector<unsigned> Conditions; ///< By handle.
  uint64_t BlockNanoseconds = settings().BlockNanoseconds;
  uint64_t LongestLaunch = 0;
  uint64_t LoadsWithLineInfo = 0;
  uint64_t EarlyStarts = 0;
  std::set<std::string> LaunchedEntries;
  std::string TakenEntries;

  bool hasDevice(int Device) const { return 0 <= Device && Device < std::ssize(Contexts); }
};

Driver &driver();

/// The calling thread's contexts. A plain array, since static destructors make calls after the
/// main thread's objects are gone.
struct ContextStack {
  std::array<Context *, 64> Entries;
  size_t Depth;

  Context *top() const { return Depth ? Entries[Depth - 1] : nullptr; }
};

ContextStack &contextStack();

CUstreamCaptureMode &captureModeOfThread();

/// Holds the driver's lock, and hides all that happens meanwhile from ThreadSanitizer. That lock
/// would otherwise order any two threads that call the driver, and so mask the caller's races.
class DriverTurn {
public:
  DriverTurn();
  ~DriverTurn();
  DriverTurn(const DriverTurn &) = delete;
  DriverTurn &operator=(const DriverTurn &) = delete;
};

// Each entry point is its name and a body, passed to one of these. Each adds to the one before.

/// Takes the lock, counts the call, and fails it if a test asked for that.
template <typename Body> CUresult call(const char *Name, Body Run) {
  const DriverTurn Turn;
  if (CUresult Injected = driver().Injected.onCall(Name))
    return Injected;
  return Run();
}

template <typename Body> CUresult callInitialized(const char *Name, Body Run) {
  return call(Name, [&] { return driver().Initialized ? Run() : CUDA_ERROR_NOT_INITIALIZED; });
}

/// Passes the current context, unless there is none or it has faulted.
template <typename Body> CUresult callInContext(const char *Name, Body Run) {
  return callInitialized(Name, [&] {
    Context *Current = contextStack().top();
    if (!Current)
      return CUDA_ERROR_INVALID_CONTEXT;
    return Current->Work.fault() ? Current->Work.fault() : Run(*Current);
  });
}

/// Null unless \p Handle is a stream of \p Current.
Queue *findQueue(Context &Current, CUstream Handle);

/// The error for using \p Target while some capture is going on, if that is one.
CUresult checkCaptures(Context &Current, Queue &Target);

/// Whether using \p Target would tie the legacy stream to a capture.
bool isBlockedByCapture(Context &Current, Queue &Target);

/// Also passes the stream's queue.
template <typename Body> CUresult callOnStream(const char *Name, CUstream Handle, Body Run) {
  return callInContext(Name, [&](Context &Current) {
    Queue *Found = findQueue(Current, Handle);
    if (!Found)
      return CUDA_ERROR_INVALID_HANDLE;
    const CUresult Conflict = checkCaptures(Current, *Found);
    return Conflict ? Conflict : Run(Current, *Found);
  });
}

/// For what a capture cannot hold, or what the simulator cannot capture.
template <typename Body> CUresult callOutsideCapture(const char *Name, CUstream Handle, Body Run) {
  return callOnStream(Name, Handle, [&](Context &Current, Queue &Target) {
    if (Target.Captured)
      return Target.Captured->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    const CUresult Conflict = Current.checkUnsafeCall();
    return Conflict ? Conflict : Run(Current, Target);
  });
}

/// Does what the runtime's own kernel would, which sets the conditions of a graph's nodes.
CUresult steer(std::span<const std::byte> Arguments);

/// Hands back a call's result.
template <typename T, typename U> CUresult give(T *Out, U Value) {
  if (!Out)
    return CUDA_ERROR_INVALID_VALUE;
  *Out = static_cast<T>(Value);
  return CUDA_SUCCESS;
}

} // namespace axle::sim
