#include "EmitCpp.h"
#include "Format/ModuleFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace axlec {
namespace {

/// Compilers take any included file for a header, and would warn of what is fine in a source.
constexpr StringLiteral Preamble = R"(#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#else
#pragma GCC diagnostic ignored "-Wheader-hygiene"
#endif
)";

constexpr StringLiteral Opening = R"(
#include <axle/detail/binding.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
#pragma GCC diagnostic ignored "-Woverlength-strings"
#pragma GCC diagnostic ignored "-Wredundant-decls"
)";

/// Adjacent literals, in ASCII alone, broken after each line so that the PTX stays readable.
void emitLiteral(StringRef Bytes, raw_ostream &Out) {
  constexpr uint64_t Width = 96;
  Out << "\n    \"";
  uint64_t LineStart = Out.tell();
  for (const auto [Index, C] : enumerate(Bytes)) {
    const auto Byte = static_cast<unsigned char>(C);
    if (C == '\n' || C == '\t')
      Out << (C == '\n' ? "\\n" : "\\t");
    else if (C == '"' || C == '\\' || C == '?') // two question marks may start a trigraph
      Out << '\\' << C;
    else if (isPrint(C))
      Out << C;
    else // unlike a hexadecimal escape, this cannot run into the next character
      Out << '\\' << (Byte >> 6) << (Byte >> 3 & 7) << (Byte & 7);
    if ((C == '\n' || Out.tell() - LineStart >= Width) && Index + 1 < Bytes.size()) {
      Out << "\"\n    \"";
      LineStart = Out.tell();
    }
  }
  Out << '"';
}

/// Each fact is the argument of an explicit instantiation, where private members can be named.
void emitLayoutChecks(const Layouts &Assumed, raw_ostream &Out) {
  if (Assumed.Facts.empty())
    return;
  for (const std::string &Name : Assumed.ShadowedNames)
    Out << "#undef " << Name << '\n';
  Out << "\nnamespace {\n";
  for (const auto [Index, Fact] : enumerate(Assumed.Facts)) {
    if (!Fact.Condition.empty())
      Out << "#if " << Fact.Condition << '\n';
    Out << "template <bool axle_agrees> struct axle_layout_" << Index << " {\n";
    Out << "#line " << Fact.Where.Line << " \"";
    Out.write_escaped(Fact.Where.File) << "\"\nstatic_assert(axle_agrees, \"";
    Out.write_escaped(Fact.Complaint) << "\");\n};\n";
    Out << "template struct axle_layout_" << Index << "<(" << Fact.Test << ")>;\n";
    if (!Fact.Condition.empty())
      Out << "#endif\n";
  }
  Out << "}\n";
}

/// The host compiler spells a template's arguments in its own way, so it is asked to spell these.
void emitInstance(const LambdaSite &Site, const std::string &Name, raw_ostream &Out) {
  std::string Calls;
  for (const auto &[Index, Pair] : enumerate(Site.Instance)) {
    const std::string Twin = formatv("{0}_{1}", Name, Index);
    Out << "template <" << Pair.first << "> static constexpr const char *" << Twin
        << "() { return __PRETTY_FUNCTION__; }\n";
    Calls += formatv("{0}<{1}>(), ", Twin, Pair.second);
  }
  Out << "static constexpr const char *" << Name << "[] = {" << Calls << "nullptr};\n";
}

void emitLambdaSites(ArrayRef<Binding> Bindings, raw_ostream &Out) {
  std::map<std::string, std::string> RowsByKey;
  for (const auto [Kernel, Bound] : enumerate(Bindings))
    for (const auto [Index, Site] : enumerate(Bound.Sites)) {
      const std::string Instance = formatv("axle_instance_{0}_{1}", Kernel, Index);
      emitInstance(Site, Instance, Out);
      raw_string_ostream Row(RowsByKey[Site.Key]);
      Row << "    {\"";
      Row.write_escaped(Site.File) << formatv("\", {0}, {1}, {2}, &axle_image_{3}},\n",
                                              Site.FirstLine, Site.LastLine, Instance, Kernel);
    }
  for (const auto &[Index, Table] : enumerate(RowsByKey))
    Out << "static constexpr ::axle::detail::lambda_site axle_sites_" << Index << "[] = {\n"
        << Table.second
        << "    {}};\ntemplate struct axle::detail::bind_lambdas<::axle::detail::this_file, "
        << Table.first << ", axle_sites_" << Index << ">;\n";
}

} // namespace

Expected<std::string> includeDirective(StringRef Source, bool Absolute) {
  SmallString<256> Path(Source);
  // Between angle brackets, a relative path would not start from the current folder.
  if (Absolute || Source.contains('"')) {
    if (const std::error_code Failure = sys::fs::make_absolute(Path))
      return createFileError(Source, Failure);
    sys::path::remove_dots(Path);
  }
  // A header name has no escapes, so the only choice is that of the delimiters.
  const StringRef Name = Path;
  if (Name.find_first_of("\r\n") == StringRef::npos) {
    if (!Name.contains('"'))
      return (Preamble + "#include \"" + Name + "\"\n").str();
    if (!Name.contains('>'))
      return (Preamble + "#include <" + Name + ">\n").str();
  }
  return createStringError("the path '" + Name +
                           "' cannot be written in an #include; rename it, or compile it with -c");
}

void emitBindings(ArrayRef<Binding> Bindings, ArrayRef<format::Image> Images,
                  const Layouts &Assumed, raw_ostream &Out) {
  if (Bindings.empty())
    return;
  Out << Opening;
  std::set<StringRef> Checked; // lambdas may share a signature
  for (const auto [Index, Bound, Kernel] : enumerate(Bindings, Images)) {
    const std::string Image = format::encode(Kernel);
    Out << "\nstatic const ::axle::detail::image axle_image_" << Index << " = {";
    emitLiteral(Image, Out);
    Out << ",\n    " << Image.size() << ", nullptr, ::axle::detail::is_sanitized};\n";
    if (!Bound.Prelude.empty())
      Out << Bound.Prelude << '\n';
    // Clang ignores the attribute on a friend, so the header cannot do this.
    if (Bound.IsExported)
      Out << "namespace axle::detail {\n[[gnu::visibility(\"default\")]] const image "
          << "&image_of(kernel<" << Bound.Address << ">);\n}\n";
    // Explicit instantiations are exempt from access checks, so these can name private members.
    if (Checked.insert(Bound.Address).second)
      Out << formatv("template struct axle::detail::assume_sizes<{0}{1}{2}>;\n", Bound.Address,
                     Bound.Sizes.empty() ? "" : ", ", iterator_range(Bound.Sizes));
    if (Bound.Sites.empty())
      Out << "template struct axle::detail::bind<" << Bound.Address << ", &axle_image_" << Index
          << ">;\n";
    if (Bound.MayHaveTwins)
      Out << "template struct axle::detail::prefer_here<" << Bound.Address << ", &axle_image_"
          << Index << ">;\n";
  }
  emitLambdaSites(Bindings, Out);
  emitLayoutChecks(Assumed, Out);
  Out << "\n#pragma GCC diagnostic pop\n";
}

} // namespace axlec
