#include "TemporaryFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

namespace axlec {

/// LLVM's own helpers end the process when a write fails.
static std::error_code writeInPlace(StringRef Path, StringRef Text) {
  std::error_code Failure;
  raw_fd_ostream Out(Path, Failure);
  if (Failure)
    return Failure;
  Out << Text;
  if (Path == "-")
    Out.flush();
  else
    Out.close();
  Failure = Out.error();
  Out.clear_error();
  return Failure;
}

static Error inFile(StringRef Path, std::error_code Failure) {
  return Failure ? createFileError(Path, Failure) : Error::success();
}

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

Error TemporaryFile::write(StringRef Text) const { return inFile(Path, writeInPlace(Path, Text)); }

Expected<std::string> TemporaryFile::read() const {
  const auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createFileError(Path, Buffer.getError());
  return (*Buffer)->getBuffer().str();
}

Error writeOutput(StringRef Path, StringRef Text) {
  const sys::fs::file_type Type = sys::fs::get_file_type(Path, /*Follow=*/false);
  if (Path == "-" || (Type != sys::fs::file_type::regular_file && sys::fs::exists(Path)))
    return inFile(Path, writeInPlace(Path, Text));
  Expected<sys::fs::TempFile> Draft = sys::fs::TempFile::create(Path + ".draft-%%%%%%");
  if (!Draft)
    return createFileError(Path, Draft.takeError());
  if (const std::error_code Failure = writeInPlace(Draft->TmpName, Text))
    return joinErrors(inFile(Path, Failure), Draft->discard());
  return inFile(Path, errorToErrorCode(Draft->keep(Path)));
}

} // namespace axlec
