// Lets Clang see the macros and headers that the host compiler has because of its own flags.
#pragma once

#include "Options.h"

namespace axlec {

struct HostMacros {
  /// -U and -D flags.
  std::vector<std::string> Definitions;
  /// For headers that come with the compiler, such as <omp.h>.
  std::vector<std::string> Folders;
};

/// Without a host compiler there are none.
HostMacros findHostMacros(const Options &Given);

} // namespace axlec
