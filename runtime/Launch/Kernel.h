// A decoded image, and its code on each GPU and on the CPU.
#pragma once

#include "Choice/Chooser.h"
#include "Cpu/MachineCode.h"
#include "Cuda/Device.h"
#include "Errors/Origin.h"
#include "Watchdog.h"

#include <axle/detail/binding.h>

#include <atomic>

namespace axle::runtime {

/// One variant of a stage, on one GPU.
struct LoadedVariant {
  const Device *Gpu = nullptr;
  CUmodule Module = nullptr;
  CUfunction Function = nullptr;
  std::uint32_t Target = 0;
  bool IsCubin = false;
  bool StartsEarly = false;      // it waits for the grid before it by itself
  LoadedVariant *Next = nullptr; // for another GPU
  Pace Speed{};
};

class Kernel {
public:
  /// Decodes the image on first use. The result lives as long as the process.
  static Kernel &of(const detail::image &Encoded);

  explicit Kernel(Runnable Decoded);
  /// Unloads the code, which must not be running.
  ~Kernel();
  Kernel(const Kernel &) = delete;
  Kernel &operator=(const Kernel &) = delete;

  /// Picks a stage's variant, and loads it on first use. Needs a `ContextScope`.
  ChosenStage choose(const Device &Gpu, std::size_t Stage, std::span<const std::int64_t> Sizes,
                     std::span<const std::uint64_t> Addresses, std::span<std::uint64_t> Words);

  /// Loads it on first use. Null if there is none that this processor runs.
  const MachineCode *machineCode();

  const format::Image Plan;
  const Origin &Source;
  bool PrefersReference = false; // on the CPU

private:
  LoadedVariant *find(const Device &Gpu, std::size_t Stage, std::size_t Variant) const {
    LoadedVariant *Known = Loaded[Stage][Variant].load(std::memory_order_acquire);
    while (Known && Known->Gpu != &Gpu)
      Known = Known->Next;
    return Known;
  }
  LoadedVariant &load(const Device &Gpu, std::size_t Stage, std::size_t Variant);

  const std::vector<std::unique_ptr<Chooser>> Choosers;
  std::mutex LoadLock;
  std::vector<std::vector<std::atomic<LoadedVariant *>>> Loaded;
  std::atomic<const MachineCode *> OnCpu = nullptr;
};

} // namespace axle::runtime
