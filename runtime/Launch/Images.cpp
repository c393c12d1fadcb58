#include "Images.h"

#include "Choice/ByProgram.h"
#include "Format/ModuleFile.h"
#include "Format1/Load.h"

#include <axle/error.h>

namespace axle::runtime {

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
