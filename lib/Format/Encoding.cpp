// An image is a magic number, the version, its fields and a checksum.

#include "Bytes.h"
#include "Validate.h"

namespace axle::format {
namespace {

constexpr std::string_view Magic = "AXLE";

} // namespace

std::string encode(const Image &Kernel) {
  Writer Out{std::string(Magic)};
  Out.write(Version);
  Out.write(Kernel);
  Out.write(checksum(Out.Bytes));
  return std::move(Out.Bytes);
}

std::optional<Image> decode(std::string_view Bytes, std::string &Problem) {
  auto Refuse = [&](std::string Why) {
    Problem = std::move(Why);
    return std::nullopt;
  };

  Reader In{Bytes};
  if (In.take(Magic.size()) != Magic)
    return Refuse("it was not written by axlec");
  if (auto Found = In.next<std::uint32_t>(); Found != Version && !In.RanOut)
    return Refuse(describeVersion(Found));

  Image Kernel;
  In.read(Kernel);
  const std::string_view Summed = Bytes.substr(0, Bytes.size() - In.Rest.size());
  const auto Stated = In.next<std::uint64_t>();
  if (In.RanOut)
    return Refuse("it is truncated");
  if (Stated != checksum(Summed) || !In.Rest.empty())
    return Refuse("it is corrupt: the checksum does not match");
  if (const char *Defect = findDefect(Kernel))
    return Refuse(std::string("it is malformed: ") + Defect);
  return Kernel;
}

} // namespace axle::format
