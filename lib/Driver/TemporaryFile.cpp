#include "TemporaryFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

namespace axlec {

TemporaryFile::TemporaryFile(StringRef Path) : Path(Path) { sys::RemoveFileOnSignal(Path); }

TemporaryFile::~TemporaryFile() {
  std::ignore = sys::fs::remove(Path);
  sys::DontRemoveFileOnSignal(Path);
}

Expected<std::unique_ptr<TemporaryFile>> TemporaryFile::create(StringRef Suffix) {
  SmallString<128> Path;
  if (const std::error_code Failure = sys::fs::createTemporaryFile("axlec", Suffix, Path))
    return createStringError("cannot create a temporary file: " + Failure.message());
  return std::unique_ptr<TemporaryFile>(new TemporaryFile(Path));
}

} // namespace axlec
