// The entries of code from another compiler, and launching them on a grid.
#pragma once

#include "Cuda/Resources.h"
#include "Cuda/Stream.h"
#include "Errors/Origin.h"
#include "ForeignFile.h"
#include "Rules/Signature.h"

#include <axle/module.h>

#include <map>
#include <optional>

namespace axle::runtime {

class ForeignModule {
public:
  ForeignModule(std::string Path, std::string Bytes)
      : Path(std::move(Path)), File(std::move(Bytes)) {}
  /// Unloads the code, which must not be running.
  ~ForeignModule();
  ForeignModule(const ForeignModule &) = delete;
  ForeignModule &operator=(const ForeignModule &) = delete;

  /// A launch also does this, on a GPU that has not seen the code. Needs a `ContextScope`.
  void preload(const Device &Gpu);

  /// Needs a turn on \p Queue.
  void launch(Stream &Queue, std::string_view Name, const grid &Shape, TaggedArguments Given);

private:
  struct Entry {
    const Origin &Source;
    FunctionLimits Limits;
    /// Unless the driver is too old to tell.
    std::optional<std::vector<std::size_t>> ParameterBytes;
    /// The best block size, by bytes of shared memory.
    std::map<std::size_t, int> BestThreads{};
  };
  struct OnDevice {
    CUmodule Module;
    std::map<std::string, Entry, std::less<>> Entries{};
  };
  struct Geometry {
    grid::extents Blocks, Threads;
    BlockShape Block;
  };

  OnDevice &loadOn(const Device &Gpu);
  Entry &entry(const Device &Gpu, std::string_view Name);
  Geometry settle(Entry &Callee, const grid &Shape);

  const std::string Path;
  const ForeignFile File;
  std::mutex Lock;
  std::map<const Device *, OnDevice> Loaded;
};

} // namespace axle::runtime
