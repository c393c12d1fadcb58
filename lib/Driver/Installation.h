// Finds the files that axlec needs: beside the program first, then where they were when it was
// built. Each error says what is missing and where it was looked for.
#pragma once

#include "llvm/Support/Error.h"

namespace axlec {

class Installation {
public:
  Installation(const char *ProgramName, llvm::StringRef CudaPath);

  const std::string &program() const { return Program; }

  llvm::Expected<std::string> includeDirectory() const;
  llvm::Expected<std::string> runtimeLibrary() const;
  /// Clang's own headers, such as <stddef.h>.
  llvm::Expected<std::string> resourceDirectory() const;
  llvm::Expected<std::string> libdevice() const;
  llvm::Expected<std::string> ptxas() const;

private:
  /// Where a toolkit's file may be. `Built` is the one that CMake found.
  std::vector<std::string> inToolkits(llvm::StringRef File, llvm::StringRef Built) const;

  std::string Program, Prefix, CudaPath;
};

} // namespace axlec
