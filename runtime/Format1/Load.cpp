// Fields follow each other with no tags. Integers are little-endian in their own width, and a
// string or a list starts with its length in 4 bytes.
#include "Load.h"

#include "Choices.h"
#include "Format/ModuleFile.h"

#include <axle/error.h>

#include <utility>

namespace axle::format1 {
namespace {

constexpr std::string_view EmbeddedStart("AXLE\1\0\0\0", 8);

[[noreturn]] void refuse(const std::string &Problem) { throw error(errc::load, Problem); }

/// The format has only the spelling, so structs and enumerations stay opaque.
format::TypeCode codeOf(std::string_view Spelling) {
  using enum format::TypeCode;
  // clang-format off
  constexpr std::pair<std::string_view, format::TypeCode> Numbers[] = {
      {"bool", Bool}, {"float", Float}, {"double", Float},
      {"axle::half", Float}, {"axle::bfloat16", BFloat},
      {"std::complex<float>", Complex}, {"std::complex<double>", Complex},
      {"char", std::is_signed_v<char> ? Signed : Unsigned},
      {"wchar_t", std::is_signed_v<wchar_t> ? Signed : Unsigned},
      {"signed char", Signed}, {"short", Signed}, {"int", Signed}, {"long", Signed},
      {"long long", Signed}, {"unsigned char", Unsigned}, {"unsigned short", Unsigned},
      {"unsigned int", Unsigned}, {"unsigned long", Unsigned}, {"unsigned long long", Unsigned},
      {"char8_t", Unsigned}, {"char16_t", Unsigned}, {"char32_t", Unsigned}};
  // clang-format on
  for (const auto &[Name, Code] : Numbers)
    if (Name == Spelling)
      return Code;
  return Opaque;
}

struct StoredImage {
  format::Image Plan; // but for its stages
  std::vector<Stage> Stages;
};

class Reader {
public:
  explicit Reader(std::string_view Bytes) : Rest(Bytes) {}

  template <typename T> T all() {
    T Value;
    read(Value);
    requireFit(Rest.empty());
    return Value;
  }

private:
  static void requireFit(bool Fits) {
    if (!Fits)
      refuse("it is malformed: its kernels do not fill it");
  }

  std::string_view take(std::size_t Count) {
    requireFit(Count <= Rest.size());
    return std::exchange(Rest, Rest.substr(Count)).substr(0, Count);
  }
  template <typename T> T next() {
    T Value;
    take(sizeof Value).copy(reinterpret_cast<char *>(&Value), sizeof Value);
    return Value;
  }
  std::uint32_t length() { return next<std::uint32_t>(); }

  template <typename... Ts> void fields(Ts &...Each) { (read(Each), ...); }

  template <typename T>
    requires std::is_scalar_v<T>
  void read(T &Value) {
    Value = next<T>();
  }
  void read(bool &Value) { Value = next<std::uint8_t>() != 0; }
  void read(std::string &Text) { Text = take(length()); }
  template <typename T> void read(std::vector<T> &Items) {
    for (std::uint32_t Left = length(); Left > 0; --Left)
      read(Items.emplace_back());
  }
  /// Each lacks the end that it shares with the one before, and is followed by the length of that.
  void read(std::vector<std::string> &Texts) {
    for (std::uint32_t Left = length(); Left > 0; --Left) {
      const std::string_view Before = Texts.empty() ? std::string_view() : Texts.back();
      std::string Text(take(length()));
      const std::uint32_t Shared = length();
      requireFit(Shared <= Before.size());
      Texts.push_back(std::move(Text.append(Before.substr(Before.size() - Shared))));
    }
  }

  void read(format::Type &T) {
    read(T.Spelling);
    T.Spelling = withPublicNames(T.Spelling);
    T.Code = codeOf(T.Spelling);
  }
  void read(format::Size &S) { fields(S.Op, S.A, S.B, S.C); }
  void read(format::SourceLine &L) { fields(L.File, L.Line); }
  void read(format::Check &C) { fields(C.What, C.Holds, C.First, C.Second, C.Where); }
  void read(format::FaultSite &S) { fields(S.What, S.Where); }
  void read(format::Parameter &P) {
    fields(P.Name, P.Element, P.Use, P.Rank, P.Element.Bytes, P.IsOverwritten);
  }
  void read(format::ReturnValue &R) { fields(R.Element, R.IsArray, R.Rank, R.Element.Bytes); }
  void read(format::Buffer &B) {
    fields(B.Kind, B.Index, B.ElementBytes, B.Extents, B.FirstStage, B.LastStage);
  }
  void read(format::SizeWord &W) { fields(W.Size, W.Word); }
  void read(format::ValueWords &W) { fields(W.Parameter, W.Word); }
  void read(format::SafeAlias &A) { fields(A.In, A.Out); }
  void read(Operand &O) {
    fields(O.Buffer, O.ElementBytes, O.Offset, O.Strides, O.Word, O.StrideWord, O.IsWritten,
           O.IsVector, O.IsSameForAllLines);
  }
  void read(Variant &V) {
    fields(V.Suits, V.Entry, V.Threads, V.SharedBytes, V.Items, V.VectorWidth, V.Ptx, V.Cubins);
  }
  void read(Stage &S) {
    fields(S.Kind, S.Where, S.Extents, S.Axis, S.KeepsOrder, S.HasEpilogue, S.IsStencil,
           S.OnlyLinesHaveResults, S.Phases, S.AccumulatorBytes, S.TreeRadixBits, S.LineSlotBytes,
           S.Words, S.Operands, S.Sizes, S.Values, S.Variants, S.Bins, S.MostBins);
  }
  void read(StoredImage &Kernel) {
    format::Image &P = Kernel.Plan;
    fields(P.Name, P.Where, P.Targets, P.HasLineInfo, P.Parameters, P.Results, P.Sizes, P.Checks,
           P.Sites, P.Buffers, P.SafeAliases, Kernel.Stages);
  }

  std::string_view Rest;
};

/// Of what only the rules in this folder read.
bool isWellFormed(const Stage &S, std::size_t Sizes) {
  auto AreDefined = [&](const Shape &Ids) {
    return std::ranges::all_of(Ids, [&](SizeId Id) { return Id < Sizes; });
  };
  auto HasStrides = [&](const Operand &O) {
    return O.Strides.empty() || (O.Strides.size() == S.Extents.size() && AreDefined(O.Strides) &&
                                 O.StrideWord + O.Strides.size() <= S.Words);
  };
  auto IsKnown = [](const Variant &V) {
    return V.Suits <= Layout::VectorBins && V.Items > 0 && V.VectorWidth > 0;
  };
  return S.Kind <= Skeleton::Axis && S.Extents.size() <= detail::max_rank &&
         S.Axis >= (S.Kind == Skeleton::Axis ? 0 : detail::all_axes) &&
         S.Axis < std::ssize(S.Extents) && S.Words >= firstFreeWord(S.Extents.size()) &&
         AreDefined(S.Bins) && std::ranges::all_of(S.Operands, HasStrides) &&
         std::ranges::all_of(S.Variants, IsKnown) && variantFor(S, Layout::Strided);
}

/// Takes the code. The new stage's program is never run.
format::Stage migrate(Stage &Old) {
  format::Stage New{Old.Where, Old.Words, Old.Extents, {}, Old.Sizes, Old.Values, {{}}, {}};
  for (const Operand &O : Old.Operands)
    New.Addresses.push_back({O.Buffer, O.ElementBytes, O.Offset, O.Word});
  for (Variant &V : Old.Variants)
    New.Variants.push_back({.Name = {},
                            .Entry = V.Entry,
                            .Threads = V.Threads,
                            .SharedBytes = V.SharedBytes,
                            .Ptx = std::move(V.Ptx),
                            .Cubins = std::move(V.Cubins)});
  return New;
}

std::vector<runtime::Runnable> migrate(std::vector<StoredImage> Stored) {
  std::vector<format::Image> Plans;
  for (auto &[Plan, Stages] : Stored) {
    for (Stage &S : Stages) {
      if (!isWellFormed(S, Plan.Sizes.size()))
        refuse("it is malformed: in kernel '" + Plan.Name + "', a stage is out of range");
      Plan.Stages.push_back(migrate(S));
    }
    Plan.Name = withPublicNames(Plan.Name);
    Plans.push_back(std::move(Plan));
  }
  if (const std::string Problem = format::findProblem(Plans); !Problem.empty())
    refuse(Problem);

  std::vector<runtime::Runnable> Kernels(Plans.size());
  for (std::size_t I = 0; I < Plans.size(); ++I) {
    Kernels[I].Plan = std::move(Plans[I]);
    for (Stage &S : Stored[I].Stages)
      Kernels[I].Choosers.push_back(makeChooser(std::move(S)));
  }
  return Kernels;
}

} // namespace

std::vector<runtime::Runnable> loadImages(std::string_view Bytes) {
  return migrate(Reader(Bytes).all<std::vector<StoredImage>>());
}

std::string withPublicNames(std::string Text) {
  constexpr std::pair<std::string_view, std::string_view> Names[] = {
      {"axle::detail::floats::float16<5>", "axle::half"},
      {"axle::detail::floats::float16<8>", "axle::bfloat16"}};
  for (const auto &[Internal, Public] : Names)
    for (std::size_t At = 0; (At = Text.find(Internal)) != std::string::npos;)
      Text.replace(At, Internal.size(), Public);
  return Text;
}

bool isEmbeddedImage(std::string_view Bytes) { return Bytes.starts_with(EmbeddedStart); }

runtime::Runnable loadEmbeddedImage(std::string_view Bytes) {
  const std::size_t End = std::max(Bytes.size() - sizeof(std::uint64_t), EmbeddedStart.size());
  const std::string_view Summed = Bytes.substr(0, End);
  if (Reader(Bytes.substr(End)).all<std::uint64_t>() != format::checksum(Summed))
    refuse("it is corrupt: the checksum does not match");
  return std::move(
      migrate({Reader(Summed.substr(EmbeddedStart.size())).all<StoredImage>()}).front());
}

} // namespace axle::format1
