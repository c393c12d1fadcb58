// Files through which axlec talks to other tools.
#pragma once

#include "llvm/Support/Error.h"

namespace axlec {

/// A file that lasts as long as this object, and does not outlast a fatal signal.
class TemporaryFile {
public:
  static llvm::Expected<std::unique_ptr<TemporaryFile>> create(llvm::StringRef Suffix);
  TemporaryFile(const TemporaryFile &) = delete;
  ~TemporaryFile();

  const std::string &path() const { return Path; }

private:
  explicit TemporaryFile(llvm::StringRef Path);
  std::string Path;
};

} // namespace axlec
