#include "ModuleFile.h"

#include "Bytes.h"
#include "Validate.h"

#include <set>

namespace axle::format {
namespace {

std::string typeOf(const Parameter &P) {
  if (P.Use == Access::value)
    return P.Element.Spelling;
  const char *Use = P.Use == Access::in ? "in<" : P.Use == Access::out ? "out<" : "inout<";
  return Use + P.Element.Spelling + ", " + std::to_string(P.Rank) + ">";
}

} // namespace

std::string signatureOf(const Image &Kernel) {
  std::string Parameters;
  for (const Parameter &P : Kernel.Parameters)
    Parameters.append(Parameters.empty() ? "" : ", ").append(typeOf(P));
  return Kernel.Name + "(" + Parameters + ")";
}

const Image *findDuplicate(std::span<const Image> Kernels) {
  std::set<std::string> Seen;
  for (const Image &Kernel : Kernels)
    if (!Seen.insert(signatureOf(Kernel)).second)
      return &Kernel;
  return nullptr;
}

std::string encodeModule(const std::vector<Image> &Kernels) {
  Writer Out;
  Out.write(Kernels);
  return seal(Out.Bytes);
}

std::optional<std::vector<Image>> decodeImages(std::string_view Bytes, std::string &Problem) {
  std::vector<Image> Kernels;
  Reader In(Bytes);
  In.read(Kernels);
  Problem = In.succeeded() ? findProblem(Kernels) : "it is malformed: its kernels do not fill it";
  return Problem.empty() ? std::optional(std::move(Kernels)) : std::nullopt;
}

std::string findProblem(std::span<const Image> Kernels) {
  for (const Image &Kernel : Kernels) {
    // First, since what looks like a defect may have a meaning under such a feature.
    for (const std::string &Feature : Kernel.Features)
      if (std::ranges::count(KnownFeatures, Feature) == 0)
        return "kernel '" + Kernel.Name + "' requires the feature '" + Feature +
               "', which is newer than this runtime; link the program with a later release of Axle";
    if (const char *Defect = findDefect(Kernel))
      return "it is malformed: in kernel '" + Kernel.Name + "', " + Defect;
  }
  if (const Image *Again = findDuplicate(Kernels))
    return "it is malformed: it holds '" + signatureOf(*Again) + "' twice";
  return "";
}

} // namespace axle::format
