// Finds the files that axlec needs, in its prefix or its build folder and on the machine. Each
// error says what is missing, how to get it and where it was looked for.
#pragma once

#include "llvm/Support/Error.h"

namespace axlec {

class Installation {
public:
  Installation(const char *ProgramName, llvm::StringRef CudaPath);

  llvm::Expected<std::string> includeDirectory() const;
  llvm::Expected<std::string> runtimeLibrary() const;
  /// Clang's own headers, such as <stddef.h>.
  llvm::Expected<std::string> resourceDirectory() const;
  llvm::Expected<std::string> libdevice() const;
  llvm::Expected<std::string> ptxas() const;

private:
  /// Where a toolkit's file may be. `Built` is the one that CMake found.
  std::vector<std::string> inToolkits(llvm::StringRef File, llvm::StringRef Built) const;

  std::string Program, Prefix, Libraries, CudaPath;
  /// An installed axlec never falls back on a checkout, which may have moved on.
  bool IsInBuildFolder;
};

} // namespace axlec
