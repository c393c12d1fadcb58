// An image is a magic number, the version, its fields and a checksum. Integers are little-endian in
// their own width, and a string or a vector starts with its length.

#include "Fields.h"
#include "Validate.h"

namespace axle::format {
namespace {

constexpr std::string_view Magic = "AXLE";

/// 64-bit FNV-1a.
std::uint64_t checksum(std::string_view Bytes) {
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
  template <typename T> void read(T &Struct) {
    visitFields(Struct, [this](auto &...Fields) { (this->read(Fields), ...); });
  }

  std::string_view Rest;
  bool RanOut = false;
};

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
    return Refuse("it has format version " + std::to_string(Found) + ", but this runtime reads " +
                  std::to_string(Version) + "; use axlec and the runtime of one release");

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
