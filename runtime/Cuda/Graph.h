// Work on a GPU that is captured once and replayed, with all the memory that it needs.
#pragma once

#include "Rules/Capture.h"
#include "Stream.h"

#include <map>

namespace axle::runtime {

/// A replay repeats addresses, so none of them may be reused while the graph lives. Its memory
/// comes from a stream of its own, `home`, and its faults go to that stream's record.
class Graph : public Capture, public std::enable_shared_from_this<Graph> {
public:
  /// Call outside any turn. If it throws, the streams are as they were.
  static std::shared_ptr<Graph> capture(Stream &First, Recorder Work);

  /// A foreign one only owns things, for a graph that other code captures and replays.
  Graph(Device &Gpu, bool IsForeign);
  ~Graph();
  Graph(const Graph &) = delete;
  Graph &operator=(const Graph &) = delete;

  /// Needs a turn on \p Queue.
  void replay(Stream &Queue);

  const Origin &identity() const { return *Identity; }
  Stream &home() const { return *Home; }

  const bool IsForeign;

  // While it is captured, within a turn on one of its streams:

  /// Makes \p Fork part of the capture, from \p Recorded on.
  void fork(Stream &Fork, CUevent Recorded);

  void use(const region &Elements, bool Writes);
  void noteLaunch(const Origin &Code);

  /// Keeps some code loaded, and tells its owner which streams run it.
  void keep(std::shared_ptr<StreamSet> Code);

  /// Later work on the same stream reuses what is freed.
  CUdeviceptr allocate(std::uint64_t Bytes, const Stream &User);
  void free(CUdeviceptr Address, const Stream &User) noexcept;

  /// A copy on the device of what the host's bytes hold now.
  CUdeviceptr freeze(const void *Bytes, std::uint64_t Count);
  /// Memory that is zeroed once, and not by each replay.
  CUdeviceptr zeros(std::uint64_t Count);

private:
  struct Block {
    CUdeviceptr Address;
    std::uint64_t Bytes;
    const void *FreedBy; // null while it is in use
  };

  void begin(Stream &First);
  /// Returns the driver's graph. No stream is captured any more, even if it throws.
  CUgraph end(Stream &First);
  void instantiate(CUgraph Captured);

  Device &Gpu;
  const std::shared_ptr<Stream> Home;
  std::mutex Lock;
  std::vector<std::shared_ptr<Stream>> Streams; // that are captured
  std::vector<Block> Blocks;
  std::map<CUdeviceptr, bool> Arrays; // that it holds, and whether it writes them
  std::vector<std::shared_ptr<StreamSet>> Modules;
  std::vector<const Origin *> Kernels;

  CUgraphExec Executable = nullptr;
  const Origin *Identity = nullptr;
  bool CanFault = false;
  StreamSet Users;
};

} // namespace axle::runtime
