// The flags that a build system has for one source.
#pragma once

#include "llvm/Support/Error.h"

namespace axlec {

struct BuildFlags {
  /// Where their relative paths start.
  std::string Directory;
  std::string HostCompiler;
  /// Written for the host compiler, and for axlec. They name no inputs or outputs.
  std::vector<std::string> Host, Own;
};

/// Reads a file that tools/cmake/AxleSettings.cmake describes.
llvm::Expected<BuildFlags> readCMakeSettings(llvm::StringRef Path);

/// `Path` is a compile_commands.json or its folder. Of several commands, the first counts.
llvm::Expected<BuildFlags> readCompilationDatabase(llvm::StringRef Path, llvm::StringRef Source);

} // namespace axlec
