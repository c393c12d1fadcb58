// How Axle reports failure at run time.
#pragma once
#include <axle/detail/hide_macros.h>

#include <stdexcept>
#include <string>

namespace axle {

/// What kind of thing went wrong.
enum class errc {
  shape = 1,        ///< Extents that differ, are negative or are too large.
  index,            ///< An index out of range, or a slice with step 0.
  overlap,          ///< Outputs that share an element.
  empty,            ///< The minimum or maximum of no elements.
  out_of_memory,    ///< Too little device memory. The program can go on.
  out_of_resources, ///< A block needs more than the GPU has.
  no_device,        ///< The GPU that was asked for is not there.
  load,             ///< Code that is damaged, or that this GPU or driver cannot run.
  argument,         ///< A bad pointer, setting or other argument.
  driver,           ///< Any other failure in the driver.
};

/// What the runtime throws. `what()` says what happened and, for a kernel, where.
class error : public std::runtime_error {
public:
  error(errc code, const std::string &message) : std::runtime_error(message), code_(code) {}

  /// The kind of failure.
  errc code() const noexcept { return code_; }

private:
  errc code_;
};

} // namespace axle

#include <axle/detail/restore_macros.h>
