#include "File.h"

#include <axle/error.h>

#include <fcntl.h>
#include <filesystem>
#include <random>
#include <sys/stat.h>
#include <unistd.h>

namespace axle::runtime {
namespace {

void checkCall(bool Succeeded, errc Code) {
  if (!Succeeded)
    throw error(Code, std::generic_category().message(errno));
}

} // namespace

std::string readFile(const std::string &Path) {
  const OpenFile File(std::fopen(Path.c_str(), "rbe"));
  std::string Bytes;
  char Chunk[16384];
  while (File && !std::feof(File.get()) && !std::ferror(File.get()))
    Bytes.append(Chunk, std::fread(Chunk, 1, sizeof Chunk, File.get()));
  checkCall(File && !std::ferror(File.get()), errc::load);
  return Bytes;
}

InputFile::InputFile(const std::string &Path) {
  struct stat Facts{};
  checkCall(stat(Path.c_str(), &Facts) == 0, errc::load);
  if (!S_ISREG(Facts.st_mode))
    throw error(errc::load, "it is not a regular file");
  File.reset(std::fopen(Path.c_str(), "rbe"));
  checkCall(File && fstat(fileno(File.get()), &Facts) == 0, errc::load);
  Left = Facts.st_size;
}

void InputFile::read(std::span<std::byte> Into) {
  const std::size_t Count = std::fread(Into.data(), 1, Into.size(), File.get());
  checkCall(!std::ferror(File.get()), errc::load);
  if (Count < Into.size())
    throw error(errc::load, "it got shorter while it was read");
  Left -= Count;
}

std::string InputFile::readText(std::uint64_t Bytes) {
  std::string Text(std::min(Bytes, Left), '\0');
  read(std::as_writable_bytes(std::span(Text)));
  return Text;
}

OutputFile::OutputFile(const std::string &Path) : Target(Path) {
  struct stat Old{};
  const bool Exists = stat(Path.c_str(), &Old) == 0;
  if (!Exists || S_ISREG(Old.st_mode)) {
    if (Exists) {
      checkCall(access(Path.c_str(), W_OK) == 0, errc::argument);
      Target = std::filesystem::canonical(Path); // a link stays a link
    }
    Draft = std::filesystem::path(Target).replace_filename(
        ".axle-" + std::to_string(getpid()) + "-" + std::to_string(std::random_device()()));
  }
  File.reset(Draft.empty() ? std::fopen(Path.c_str(), "wbe") : std::fopen(Draft.c_str(), "wbxe"));
  checkCall(File != nullptr, errc::argument);
  if (Exists && !Draft.empty())
    fchmod(fileno(File.get()), Old.st_mode & ALLPERMS);
}

OutputFile::~OutputFile() {
  if (!Draft.empty())
    unlink(Draft.c_str());
}

void OutputFile::write(std::span<const std::byte> Bytes) {
  checkCall(std::fwrite(Bytes.data(), 1, Bytes.size(), File.get()) == Bytes.size(), errc::argument);
}

void OutputFile::commit() {
  checkCall(std::fflush(File.get()) == 0, errc::argument);
  if (Draft.empty())
    return;
  checkCall(fsync(fileno(File.get())) == 0 && std::rename(Draft.c_str(), Target.c_str()) == 0,
            errc::argument);
  Draft.clear();
}

} // namespace axle::runtime
