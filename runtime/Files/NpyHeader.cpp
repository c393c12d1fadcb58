#include "NpyHeader.h"

#include "Errors/Faults.h"
#include "Memory/Strides.h"

#include <algorithm>
#include <charconv>
#include <set>

namespace axle::runtime {
namespace {

using detail::type_kind;
using detail::type_tag;

constexpr std::string_view NpyMagic = "\x93NUMPY";

struct NpyKind {
  type_kind Kind;
  char Letter;
  const char *Name;
  int LeastSize, MostSize; // and the powers of two between them
};

constexpr NpyKind NpyKinds[] = {
    {type_kind::boolean, 'b', "bool", 1, 1},          {type_kind::signed_integer, 'i', "int", 1, 8},
    {type_kind::unsigned_integer, 'u', "uint", 1, 8}, {type_kind::half, 'f', "float", 2, 2},
    {type_kind::floating, 'f', "float", 4, 16},       {type_kind::complex, 'c', "complex", 8, 32}};

const NpyKind *npyKindOf(type_tag Type) {
  const NpyKind *Found = std::ranges::find(NpyKinds, Type.kind, &NpyKind::Kind);
  return Found == std::end(NpyKinds) ? nullptr : Found;
}

[[noreturn]] void refuseNpy(const std::string &Why) { throw error(errc::load, Why); }

/// Reads the few Python literals that a header may hold.
class DictionaryReader {
public:
  explicit DictionaryReader(std::string_view Text) : Whole(Text), Rest(Text) {}

  NpyHeader read() {
    std::set<std::string_view> Keys;
    readList("{", "}", [&] {
      const std::string_view Key = readString();
      expect(Keys.insert(Key).second && accept(":"), "a new key and a colon");
      if (Key == "descr")
        readType();
      else if (Key == "fortran_order")
        expect((Header.IsFortranOrder = accept("True")) || accept("False"), "True or False");
      else if (Key == "shape")
        readList("(", ")", [&] { Header.Shape.push_back(readExtent()); });
      else
        expect(false, "'descr', 'fortran_order' or 'shape' before that");
    });
    expect(Keys.size() == 3, "'descr', 'fortran_order' and 'shape' before that");
    expect(accept("") && Rest.empty(), "its end");
    return Header;
  }

private:
  void expect(bool IsThere, const std::string &What) const {
    if (!IsThere)
      refuseNpy("its header is damaged: at character " +
                std::to_string(Whole.size() - Rest.size() + 1) + " it needs " + What);
  }

  bool accept(std::string_view Token) {
    Rest.remove_prefix(std::min(Rest.find_first_not_of(" \t\r\n"), Rest.size()));
    const bool IsThere = Rest.starts_with(Token);
    Rest.remove_prefix(IsThere ? Token.size() : 0);
    return IsThere;
  }

  template <typename Reader> void readList(const char *Open, const char *Close, Reader ReadItem) {
    expect(accept(Open), std::string("'") + Open + "'");
    for (bool MayGoOn = true; !accept(Close); MayGoOn = accept(",")) {
      expect(MayGoOn, std::string("',' or '") + Close + "'");
      ReadItem();
    }
  }

  std::string_view readString() {
    const char Quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::string_view Text = Rest.substr(0, Rest.find(Quote));
    expect(Quote && Text.size() < Rest.size(), "a string");
    Rest.remove_prefix(Text.size() + 1);
    return Text;
  }

  index_t readExtent() {
    index_t Extent = -1;
    const char *End = std::from_chars(Rest.begin(), Rest.end(), Extent).ptr;
    expect(Extent >= 0, "an extent from 0 to 2^63 - 1");
    Rest = {End, Rest.end()};
    accept("L"); // from Python 2
    return Extent;
  }

  void readType() {
    if (accept("["))
      refuseNpy("it holds records, whose fields cannot be checked; save each field, or the array "
                "as plain bytes with a.view(f'V{a.itemsize}')");
    const std::string_view Given = readString();
    Header.IsBigEndian = Given.starts_with('>');
    const std::string_view Code = Given.substr(Given.find_first_of("<>|=") == 0);
    if (Code.starts_with('O'))
      refuseNpy("it holds pickled Python objects");
    int Size = 0;
    if (Code.size() > 1 && std::from_chars(Code.begin() + 1, Code.end(), Size).ptr == Code.end()) {
      if (Code[0] == 'V' && Size > 0)
        Header.Type = {type_kind::other, Size};
      for (const NpyKind &Each : NpyKinds)
        if (Code[0] == Each.Letter && Each.LeastSize <= Size && Size <= Each.MostSize &&
            std::has_single_bit(unsigned(Size)))
          Header.Type = {Each.Kind, Size};
    }
    expect(Given.size() <= 32 &&
               std::ranges::all_of(Given, [](char C) { return C > ' ' && C < 127; }),
           "the name of a type before that");
    if (Header.Type.size == 0)
      refuseNpy("its elements of type '" + std::string(Given) + "' are not numbers");
  }

  const std::string_view Whole;
  std::string_view Rest;
  NpyHeader Header;
};

} // namespace

NpyHeader readNpyHeader(InputFile &File) {
  constexpr std::uint32_t MostHeaderBytes = 1 << 20;
  const std::string Magic = File.readText(NpyMagic.size());
  if (Magic != NpyMagic)
    refuseNpy(Magic.empty() ? "it is empty"
              : Magic.starts_with("PK")
                  ? "it is an .npz archive; unzip it, and load one of its files"
              : Magic.starts_with('\x80')   ? "it is a Python pickle, not a .npy file"
              : NpyMagic.starts_with(Magic) ? "it is truncated within its header"
                                            : "it is not a .npy file");
  auto Require = [&](std::uint64_t Bytes) {
    if (Bytes > File.bytesLeft())
      refuseNpy("it is truncated within its header");
  };
  auto ReadNumber = [&](std::size_t Bytes) {
    std::uint32_t Number = 0;
    Require(Bytes);
    File.read(std::as_writable_bytes(std::span(&Number, 1)).first(Bytes));
    return Number;
  };
  const std::uint32_t Major = ReadNumber(1), Minor = ReadNumber(1);
  if (Major < 1 || Major > 3 || Minor != 0)
    refuseNpy("it has format version " + std::to_string(Major) + "." + std::to_string(Minor) +
              ", and Axle reads 1.0 to 3.0");
  const std::uint32_t Length = ReadNumber(Major == 1 ? 2 : 4);
  Require(Length);
  if (Length > MostHeaderBytes)
    refuseNpy("its header is damaged: it claims " + std::to_string(Length) + " bytes");

  NpyHeader Header = DictionaryReader(File.readText(Length)).read();
  std::uint64_t Bytes = std::ranges::count(Header.Shape, 0) ? 0 : Header.Type.size;
  bool Overflows = false;
  for (const index_t Extent : Header.Shape)
    Overflows |= __builtin_mul_overflow(Bytes, Extent, &Bytes);
  if (Overflows || Bytes > File.bytesLeft())
    refuseNpy("it is truncated: its header promises " + numPyName(Header.Type) + " of shape " +
              formatShape(Header.Shape) + ", which is " +
              (Overflows ? "over 2^64" : std::to_string(Bytes)) + " bytes, and " +
              std::to_string(File.bytesLeft()) + " follow");
  return Header;
}

std::string encodeNpyHeader(type_tag Type, std::span<const index_t> Shape) {
  const NpyKind *Kind = npyKindOf(Type);
  std::string Text = std::string("{'descr': '") + (Kind && Type.size > 1 ? '<' : '|') +
                     (Kind ? Kind->Letter : 'V') + std::to_string(Type.size) +
                     "', 'fortran_order': False, 'shape': (";
  for (const index_t &Extent : Shape)
    Text += (&Extent == Shape.data() ? "" : ", ") + std::to_string(Extent);
  Text += Shape.size() == 1 ? ",), }" : "), }";

  // So that the elements are aligned in a mapped file.
  constexpr std::size_t Alignment = 64, Before = NpyMagic.size() + 4;
  Text.resize(roundUp(Before + Text.size() + 1, Alignment) - Before, ' ');
  Text.back() = '\n';
  return std::string(NpyMagic) + '\1' + '\0' + char(Text.size()) + char(Text.size() >> 8) + Text;
}

std::string numPyName(type_tag Type) {
  if (const NpyKind *Kind = npyKindOf(Type))
    return Kind->Name + (Type.kind == type_kind::boolean ? "" : std::to_string(8 * Type.size));
  return Type.kind == type_kind::bfloat16 ? "bfloat16"
                                          : "plain bytes (V" + std::to_string(Type.size) + ")";
}

} // namespace axle::runtime
