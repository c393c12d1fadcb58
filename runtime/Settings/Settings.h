// The environment's variables, of which an empty one counts as unset.
#pragma once

#include <cstdlib>

namespace axle::runtime {

inline const char *setting(const char *Name, const char *Default = nullptr) {
  const char *Value = std::getenv(Name);
  return Value && *Value ? Value : Default;
}

} // namespace axle::runtime
