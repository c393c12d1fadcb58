// Fields as bytes. Integers are little-endian in their own width, and a string or a vector starts
// with its length.
#pragma once

#include "Fields.h"

#include <algorithm>

namespace axle::format {

/// 64-bit FNV-1a.
inline std::uint64_t checksum(std::string_view Bytes) {
  std::uint64_t Hash = 0xcbf29ce484222325;
  for (char Byte : Bytes)
    Hash = (Hash ^ static_cast<unsigned char>(Byte)) * 0x100000001b3;
  return Hash;
}

template <typename T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

struct Writer {
  template <Scalar T> void write(const T &Value) {
    for (std::size_t I = 0; I < sizeof(T); ++I)
      Bytes += static_cast<char>(static_cast<std::uint64_t>(Value) >> 8 * I);
  }
  void write(const std::string &Text) {
    write(static_cast<std::uint32_t>(Text.size()));
    Bytes += Text;
  }
  template <typename T> void write(const std::vector<T> &Items) {
    write(static_cast<std::uint32_t>(Items.size()));
    for (const T &Item : Items)
      write(Item);
  }
  /// Code for neighbouring targets mostly differs in its first lines. So each is stored without the
  /// end that it shares with the one before, followed by the length of that.
  void write(const std::vector<std::string> &Texts) {
    write(static_cast<std::uint32_t>(Texts.size()));
    std::string_view Before;
    for (const std::string &Text : Texts) {
      const auto Own = std::mismatch(Text.rbegin(), Text.rend(), Before.rbegin(), Before.rend());
      write(std::string(Text.begin(), Own.first.base()));
      write(static_cast<std::uint32_t>(Own.first - Text.rbegin()));
      Before = Text;
    }
  }
  template <typename T> void write(const T &Struct) {
    visitFields(Struct, [this](const auto &...Fields) { (this->write(Fields), ...); });
  }

  std::string Bytes;
};

/// Past the end it reads zeros.
struct Reader {
  std::string_view take(std::size_t Count) {
    RanOut |= Count > Rest.size();
    std::string_view Taken = Rest.substr(0, Count);
    Rest.remove_prefix(Taken.size());
    return Taken;
  }
  template <Scalar T> T next() {
    std::uint64_t Bits = 0;
    std::string_view Bytes = take(sizeof(T));
    for (std::size_t I = 0; I < Bytes.size(); ++I)
      Bits |= std::uint64_t{static_cast<unsigned char>(Bytes[I])} << 8 * I;
    return static_cast<T>(Bits);
  }

  template <Scalar T> void read(T &Value) { Value = next<T>(); }
  void read(std::string &Text) { Text = take(next<std::uint32_t>()); }
  template <typename T> void read(std::vector<T> &Items) {
    // Growing by one keeps a false length from reserving memory.
    for (auto Left = next<std::uint32_t>(); Left > 0 && !RanOut; --Left)
      read(Items.emplace_back());
  }
  void read(std::vector<std::string> &Texts) {
    for (auto Left = next<std::uint32_t>(); Left > 0 && !RanOut; --Left) {
      const std::string_view Before = Texts.empty() ? std::string_view() : Texts.back();
      std::string Text;
      read(Text);
      const auto Shared = next<std::uint32_t>();
      RanOut |= Shared > Before.size();
      if (!RanOut)
        Texts.push_back(std::move(Text.append(Before.substr(Before.size() - Shared))));
    }
  }
  template <typename T> void read(T &Struct) {
    visitFields(Struct, [this](auto &...Fields) { (this->read(Fields), ...); });
  }

  std::string_view Rest;
  bool RanOut = false;
};

/// Why bytes of a version that this runtime does not know are refused.
inline std::string describeVersion(std::uint32_t Found) {
  const std::string Stated = "it has format version " + std::to_string(Found);
  if (Found < Version)
    return "it is corrupt: " + Stated + ", which no release wrote";
  return Stated + ", which is newer than the version " + std::to_string(Version) +
         " that this runtime reads; link the program with a later release of Axle";
}

} // namespace axle::format
