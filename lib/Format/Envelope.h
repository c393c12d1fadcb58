// What surrounds the images in a module, in every format so far: "AXLM", the version in 4 bytes,
// the whole length in 8, the images, and a checksum in 8. The numbers are little-endian.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace axle::format {

/// Raised only if fields and features cannot express a change.
inline constexpr std::uint32_t Version = 2;

/// 64-bit FNV-1a. It may go on from that of earlier bytes.
inline std::uint64_t checksum(std::string_view Bytes = {},
                              std::uint64_t Hash = 0xcbf29ce484222325) {
  for (char Byte : Bytes)
    Hash = (Hash ^ static_cast<unsigned char>(Byte)) * 0x100000001b3;
  return Hash;
}

/// Whether the bytes start as a module does, even one that is cut short or has another version.
bool looksLikeModule(std::string_view Bytes);

std::string seal(std::string_view Images);

struct Contents {
  std::uint32_t Version;
  std::string_view Images;
};

/// On failure, says in `Problem` what is wrong with the bytes, as in "it is truncated: ...".
std::optional<Contents> unseal(std::string_view Bytes, std::string &Problem);

} // namespace axle::format
