// Code from another compiler, as it lies in a file.
#pragma once

#include "Cuda/Device.h"

namespace axle::runtime {

class ForeignFile {
public:
  /// Throws `errc::load` unless the bytes are PTX, or a whole cubin or fatbin. The driver is not
  /// told their length, so it could not check that.
  explicit ForeignFile(std::string Contents);

  /// Links the device runtime if the code launches child kernels. Needs a `ContextScope`.
  CUmodule load(const Device &Gpu) const;

private:
  const std::string Bytes;
  CUjitInputType Kind = CU_JIT_INPUT_PTX;
  bool IsRelocatable = false;
  bool NeedsDeviceRuntime = false;
};

} // namespace axle::runtime
