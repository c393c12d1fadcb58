#include "Bytes.h"
#include "Validate.h"

#include "ModuleFile.h"

#include <set>

namespace axle::format {
namespace {

constexpr std::string_view Magic = "AXLM";
constexpr std::size_t HeaderBytes = Magic.size() + sizeof(Version) + sizeof(std::uint64_t);
constexpr std::size_t ChecksumBytes = sizeof(std::uint64_t);

std::string typeOf(const Parameter &P) {
  if (P.Use == Access::value)
    return P.Type;
  const char *Use = P.Use == Access::in ? "in<" : P.Use == Access::out ? "out<" : "inout<";
  return Use + P.Type + ", " + std::to_string(P.Rank) + ">";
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

bool looksLikeModule(std::string_view Bytes) {
  return !Bytes.empty() && Magic.starts_with(Bytes.substr(0, Magic.size()));
}

std::string encodeModule(const std::vector<Image> &Kernels) {
  Writer Body;
  Body.write(Kernels);
  Writer Out{std::string(Magic)};
  Out.write(Version);
  Out.write(std::uint64_t{HeaderBytes + Body.Bytes.size() + ChecksumBytes});
  Out.Bytes += Body.Bytes;
  Out.write(checksum(Out.Bytes));
  return std::move(Out.Bytes);
}

std::optional<std::vector<Image>> decodeModule(std::string_view Bytes, std::string &Problem) {
  auto Refuse = [&](std::string Why) {
    Problem = std::move(Why);
    return std::nullopt;
  };
  if (!Bytes.empty() && !looksLikeModule(Bytes))
    return Refuse("it was not written by axlec --emit=module");

  // What follows the version may mean something else in another one.
  Reader Header{Bytes};
  Header.take(Magic.size());
  if (const auto Found = Header.next<std::uint32_t>(); Found != Version && !Header.RanOut)
    return Refuse(describeVersion(Found));
  const auto Length = Header.next<std::uint64_t>();
  if (Bytes.size() < HeaderBytes + ChecksumBytes)
    return Refuse("it is truncated: it has only " + std::to_string(Bytes.size()) + " bytes");
  if (Bytes.size() != Length)
    return Refuse(std::string(Bytes.size() < Length ? "it is truncated" : "it is corrupt") +
                  ": it has " + std::to_string(Bytes.size()) + " bytes, and its header says " +
                  std::to_string(Length));

  const std::string_view Summed = Bytes.substr(0, Length - ChecksumBytes);
  if (Reader{Bytes.substr(Summed.size())}.next<std::uint64_t>() != checksum(Summed))
    return Refuse("it is corrupt: the checksum does not match");

  std::vector<Image> Kernels;
  Reader Body{Summed.substr(HeaderBytes)};
  Body.read(Kernels);
  if (Body.RanOut || !Body.Rest.empty())
    return Refuse("it is malformed: its kernels do not fill it");
  for (const Image &Kernel : Kernels)
    if (const char *Defect = findDefect(Kernel))
      return Refuse("it is malformed: in kernel '" + Kernel.Name + "', " + Defect);
  if (const Image *Again = findDuplicate(Kernels))
    return Refuse("it is malformed: it holds '" + signatureOf(*Again) + "' twice");
  return Kernels;
}

} // namespace axle::format
