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

private:
  std::string Program, Prefix, CudaPath;
};

} // namespace axlec
