// A decoded image, and its code on the GPU.
#pragma once

#include "Device.h"

#include <axle/Format/Image.h>
#include <axle/detail/binding.h>

#include <atomic>

namespace axle::runtime {

class Kernel {
public:
  /// Decodes the image on first use. The result lives as long as the process.
  static Kernel &of(const detail::image &Encoded);

  /// The error for what some kernel recorded on the device.
  static error explainFault(const format::FaultRecord &Record);

  /// As in "kernel 'saxpy' (blas.cpp:12)".
  std::string title() const;

  /// \p Cause with this kernel's title in front.
  error blame(const error &Cause) const;

  template <typename Action> auto blaming(Action Run) const {
    try {
      return Run();
    } catch (const error &Cause) {
      throw blame(Cause);
    }
  }

  /// Loads a variant's PTX on first use. Needs a `ContextScope`.
  CUfunction function(Device &Gpu, std::size_t Stage, std::size_t Variant) {
    CUfunction Loaded = Functions[Stage][Variant].load(std::memory_order_acquire);
    return Loaded ? Loaded : load(Gpu, Stage, Variant);
  }

  const format::Image Plan;
  /// Numbers this kernel's fault sites apart from all others.
  const std::uint64_t FirstSite;

private:
  Kernel(format::Image Decoded, std::uint64_t FirstSite);

  CUfunction load(Device &Gpu, std::size_t Stage, std::size_t Variant);

  std::mutex LoadLock;
  std::vector<std::vector<std::atomic<CUfunction>>> Functions;
};

/// What a block of \p Code needs of the device, against what there is.
std::string describeResources(const Device &Gpu, CUfunction Function, const format::Variant &Code);

} // namespace axle::runtime
