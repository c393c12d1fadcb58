// The command that names the user's C++ compiler.
#pragma once

#include "llvm/Support/Error.h"

#include <vector>

namespace axlec {

struct HostCommand {
  /// The compiler, after any launcher such as ccache. The first word is a path.
  std::vector<std::string> Program;
  /// What follows, as in CXX="g++ -DSCALE=2".
  std::vector<std::string> Flags;
};

/// Without a name, it is that in $CXX, or else c++.
llvm::Expected<HostCommand> findHostCommand(llvm::StringRef Name);

} // namespace axlec
