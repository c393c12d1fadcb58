// Reading a file of known size, and replacing one as a whole. Errors give only the cause.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>

namespace axle::runtime {

struct CloseFile {
  void operator()(std::FILE *Open) const { std::fclose(Open); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

/// Of any kind of file. Throws `errc::load`, as does the class below.
std::string readFile(const std::string &Path);

class InputFile {
public:
  explicit InputFile(const std::string &Path);

  std::uint64_t bytesLeft() const { return Left; }
  void read(std::span<std::byte> Into);
  /// At most what is left.
  std::string readText(std::uint64_t Bytes);

private:
  OpenFile File;
  std::uint64_t Left = 0;
};

/// Writes beside the file, which changes only in `commit`. A device or a pipe is written directly.
/// Throws `errc::argument`.
class OutputFile {
public:
  explicit OutputFile(const std::string &Path);
  ~OutputFile();
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;

  void write(std::span<const std::byte> Bytes);
  void commit();

private:
  std::string Target, Draft;
  OpenFile File;
};

} // namespace axle::runtime
