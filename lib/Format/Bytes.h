// Values as bytes.
//
// A number is in LEB128, a negative one as its 64 bits. A string or a list starts with its length.
// A struct is its fields and a 0; a field is its tag, its length and its value. A reader skips tags
// that it does not know, and a field that is missing keeps its default.
#pragma once

#include "Fields.h"

#include <algorithm>
#include <utility>

namespace axle::format {

template <typename T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

struct Writer {
  template <Scalar T> void write(const T &Value) {
    auto Bits = static_cast<std::uint64_t>(Value);
    for (; Bits >= 0x80; Bits >>= 7)
      Bytes += static_cast<char>(Bits | 0x80);
    Bytes += static_cast<char>(Bits);
  }
  void write(const std::string &Text) {
    write(Text.size());
    Bytes += Text;
  }
  template <typename T> void write(const std::vector<T> &Items) {
    write(Items.size());
    for (const T &Item : Items)
      write(Item);
  }
  /// Code for neighbouring targets mostly differs in its first lines. So each text is stored
  /// without the end that it shares with the one before, followed by the length of that.
  void write(const std::vector<std::string> &Texts) {
    write(Texts.size());
    std::string_view Before;
    for (const std::string &Text : Texts) {
      const auto Own = std::mismatch(Text.rbegin(), Text.rend(), Before.rbegin(), Before.rend());
      write(std::string(Text.begin(), Own.first.base()));
      write(Own.first - Text.rbegin());
      Before = Text;
    }
  }
  template <typename T> void write(const T &Struct) {
    const T Defaults{};
    std::apply(
        [&](auto... Each) { (field(Each.Tag, Struct.*Each.Member, Defaults.*Each.Member), ...); },
        Schema<T>::Fields);
    write(0);
  }

  template <typename T> void field(std::uint32_t Tag, const T &Value, const T &Default) {
    if constexpr (Scalar<T>)
      if (Value == Default)
        return;
    Writer Inner;
    Inner.write(Value);
    write(Tag);
    write(Inner.Bytes);
  }

  std::string Bytes;
};

/// After bytes that make no sense it reads zeros.
class Reader {
public:
  explicit Reader(std::string_view Bytes) : Rest(Bytes) {}

  /// Whether all the bytes were read, and made sense.
  bool succeeded() const { return !HasFailed && Rest.empty(); }

  template <Scalar T> void read(T &Value) {
    const std::uint64_t Bits = number();
    Value = static_cast<T>(Bits);
    require(static_cast<std::uint64_t>(Value) == Bits);
  }
  void read(std::string &Text) { Text = take(number()); }
  template <typename T> void read(std::vector<T> &Items) {
    // Growing by one keeps a false length from reserving memory.
    for (std::uint64_t Left = number(); Left > 0 && !HasFailed; --Left)
      read(Items.emplace_back());
  }
  void read(std::vector<std::string> &Texts) {
    for (std::uint64_t Left = number(); Left > 0 && !HasFailed; --Left) {
      const std::string_view Before = Texts.empty() ? std::string_view() : Texts.back();
      std::string Text(take(number()));
      if (const std::uint64_t Shared = number(); require(Shared <= Before.size()))
        Texts.push_back(std::move(Text.append(Before.substr(Before.size() - Shared))));
    }
  }
  template <typename T> void read(T &Struct) {
    constexpr unsigned MostDepth = 1024; // types nest
    require(++Depth <= MostDepth);
    while (const std::uint64_t Tag = number()) {
      const std::string_view Field = take(number());
      std::apply(
          [&](auto... Each) {
            ((Each.Tag == Tag ? field(Field, Struct.*Each.Member) : void()), ...);
          },
          Schema<T>::Fields);
    }
    --Depth;
  }

private:
  bool require(bool Holds) {
    if (!Holds) {
      HasFailed = true;
      Rest = {};
    }
    return Holds;
  }

  std::string_view take(std::uint64_t Count) {
    if (!require(Count <= Rest.size()))
      return {};
    return std::exchange(Rest, Rest.substr(Count)).substr(0, Count);
  }

  std::uint64_t number() {
    std::uint64_t Bits = 0;
    for (unsigned Shift = 0; require(Shift < 64 && !Rest.empty()); Shift += 7) {
      const auto Byte = static_cast<unsigned char>(take(1).front());
      Bits |= std::uint64_t{Byte & 0x7fU} << Shift;
      if (Byte < 0x80)
        return Bits;
    }
    return 0;
  }

  template <typename T> void field(std::string_view Bytes, T &Value) {
    Reader Inner(Bytes);
    Inner.Depth = Depth;
    Inner.read(Value);
    require(Inner.succeeded());
  }

  std::string_view Rest;
  bool HasFailed = false;
  unsigned Depth = 0;
};

} // namespace axle::format
