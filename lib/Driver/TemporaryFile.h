// Files through which axlec talks to other tools, and those that it leaves.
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
  llvm::Error write(llvm::StringRef Text) const;
  llvm::Expected<std::string> read() const;

private:
  explicit TemporaryFile(llvm::StringRef Path);
  std::string Path;
};

/// A regular file appears whole or not at all. "-" is standard output.
llvm::Error writeOutput(llvm::StringRef Path, llvm::StringRef Text);

} // namespace axlec
