// Hands code to the driver, and explains why that failed.
#pragma once

#include "Device.h"

#include <string_view>

namespace axle::runtime {

/// As in "sm_90".
inline std::string nameOfArch(std::uint32_t Arch) { return "sm_" + std::to_string(Arch); }

/// Needs a `ContextScope`.
class Loader {
public:
  Loader(const Device &Gpu, bool KeepsLines) : Gpu(Gpu), KeepsLines(KeepsLines) {}

  /// \p Image is PTX, a cubin or a fatbin. Returns null on failure.
  CUmodule load(const std::string &Image);

  /// The same for relocatable code, together with the library at \p LibraryPath unless that is
  /// empty.
  CUmodule link(const std::string &Image, CUjitInputType Kind, const std::string &LibraryPath);

  /// Of the last attempt.
  CUresult result() const { return Result; }

  /// The error for the last attempt, which was to load \p Image. If the driver is too old for it,
  /// \p Remedy is what else than an update would help.
  error failure(const std::string &What, std::string_view Image,
                const std::string &Remedy = "") const;

private:
  /// Starts an attempt. Returns the number of options.
  unsigned resetOptions();
  bool succeeds(CUresult Outcome, const char *Name);
  CUmodule loadBytes(const void *Image);

  const Device &Gpu;
  const bool KeepsLines;
  CUjit_option Options[3] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                             CU_JIT_GENERATE_LINE_INFO};
  void *Values[3] = {};
  std::string Log;
  CUresult Result = CUDA_SUCCESS;
  const char *Call = "";
};

} // namespace axle::runtime
