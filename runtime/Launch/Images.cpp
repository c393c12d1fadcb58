#include "Images.h"

#include "Choice/ByProgram.h"
#include "Format/ModuleFile.h"
#include "Format1/Load.h"

#include <axle/error.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace axle::runtime {

std::string readFile(const std::string &Path) {
  auto Close = [](std::FILE *Open) { std::fclose(Open); };
  const std::unique_ptr<std::FILE, decltype(Close)> File(std::fopen(Path.c_str(), "rbe"));
  std::string Bytes;
  char Chunk[16384];
  while (File && !std::feof(File.get()) && !std::ferror(File.get()))
    Bytes.append(Chunk, std::fread(Chunk, 1, sizeof Chunk, File.get()));
  if (!File || std::ferror(File.get()))
    throw error(errc::load, std::generic_category().message(errno));
  return Bytes;
}

std::vector<Runnable> readModule(std::string_view Bytes) {
  std::string Problem;
  const std::optional<format::Contents> Found = format::unseal(Bytes, Problem);
  if (Found && Found->Version == 1)
    return format1::loadImages(Found->Images);
  auto Plans = Found ? format::decodeImages(Found->Images, Problem) : std::nullopt;
  if (!Plans)
    throw error(errc::load, Problem);
  std::vector<Runnable> Kernels;
  for (format::Image &Plan : *Plans)
    Kernels.push_back(chosenByPrograms(std::move(Plan)));
  return Kernels;
}

Runnable readEmbeddedImage(std::string_view Bytes) {
  if (format1::isEmbeddedImage(Bytes))
    return format1::loadEmbeddedImage(Bytes);
  std::vector<Runnable> Kernels = readModule(Bytes);
  if (Kernels.size() != 1)
    throw error(errc::load, "it is malformed: it does not hold one kernel");
  return std::move(Kernels.front());
}

} // namespace axle::runtime
