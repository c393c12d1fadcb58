// How Axle reports failure at run time.
#pragma once

#include <stdexcept>
#include <string>

namespace axle {

/// What kind of thing went wrong.
enum class errc {
  shape = 1,
  index,
  overlap,
  empty,
  out_of_memory,
  out_of_resources,
  no_device,
  load,
  argument,
  driver,
};

/// Thrown by everything in the runtime. `what()` says what happened and, for a kernel, where.
class error : public std::runtime_error {
public:
  error(errc code, const std::string &message) : std::runtime_error(message), code_(code) {}

  errc code() const noexcept { return code_; }

private:
  errc code_;
};

} // namespace axle
