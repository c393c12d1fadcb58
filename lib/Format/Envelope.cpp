#include "Envelope.h"

#include <bit>
#include <cstring>

namespace axle::format {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view Magic = "AXLM";
constexpr std::size_t LengthAt = Magic.size() + sizeof(Version);
constexpr std::size_t HeaderBytes = LengthAt + sizeof(std::uint64_t);
constexpr std::size_t ChecksumBytes = sizeof(std::uint64_t);

template <typename T> void append(std::string &Bytes, T Number) {
  Bytes.append(reinterpret_cast<const char *>(&Number), sizeof Number);
}

template <typename T> T numberAt(std::string_view Bytes, std::size_t Offset) {
  T Number;
  std::memcpy(&Number, Bytes.data() + Offset, sizeof Number);
  return Number;
}

} // namespace

bool looksLikeModule(std::string_view Bytes) {
  return !Bytes.empty() && Magic.starts_with(Bytes.substr(0, Magic.size()));
}

std::string seal(std::string_view Images) {
  std::string Bytes(Magic);
  append(Bytes, Version);
  append(Bytes, std::uint64_t{HeaderBytes + Images.size() + ChecksumBytes});
  Bytes += Images;
  append(Bytes, checksum(Bytes));
  return Bytes;
}

std::optional<Contents> unseal(std::string_view Bytes, std::string &Problem) {
  auto Refuse = [&](std::string Why) {
    Problem = std::move(Why);
    return std::nullopt;
  };
  if (!Bytes.empty() && !looksLikeModule(Bytes))
    return Refuse("it was not written by axlec --emit=module");

  // What follows the version may mean something else in a later one.
  const auto Found =
      Bytes.size() < LengthAt ? Version : numberAt<std::uint32_t>(Bytes, Magic.size());
  const std::string Stated = "it has format version " + std::to_string(Found);
  if (Found == 0)
    return Refuse("it is corrupt: " + Stated + ", which no release wrote");
  if (Found > Version)
    return Refuse(Stated + ", which is newer than the version " + std::to_string(Version) +
                  " that this runtime reads; link the program with a later release of Axle");

  if (Bytes.size() < HeaderBytes + ChecksumBytes)
    return Refuse("it is truncated: it has only " + std::to_string(Bytes.size()) + " bytes");
  if (const auto Length = numberAt<std::uint64_t>(Bytes, LengthAt); Bytes.size() != Length)
    return Refuse(std::string(Bytes.size() < Length ? "it is truncated" : "it is corrupt") +
                  ": it has " + std::to_string(Bytes.size()) + " bytes, and its header says " +
                  std::to_string(Length));
  const std::string_view Summed = Bytes.substr(0, Bytes.size() - ChecksumBytes);
  if (numberAt<std::uint64_t>(Bytes, Summed.size()) != checksum(Summed))
    return Refuse("it is corrupt: the checksum does not match");
  return Contents{Found, Summed.substr(HeaderBytes)};
}

} // namespace axle::format
