#include "PassedFlags.h"

#include "clang/Options/Options.h"
#include "llvm/Option/Arg.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/Regex.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;

namespace axlec {
namespace {

// The first match wins. Clang gets only what changes the meaning of the source, so that flags for
// g++ alone, sanitizers and -ffast-math never touch a kernel. It learns their macros from the host
// compiler.
// clang-format off
constexpr PassedFlag PassedFlags[] = {
    {"-I", Form::WithValue, Route::Parsers},          {"-D", Form::WithValue, Route::Parsers},
    {"-U", Form::WithValue, Route::Parsers},          {"-include", Form::WithValue, Route::Parsers},
    {"-imacros", Form::WithValue, Route::Parsers},    {"-isystem", Form::WithValue, Route::Parsers},
    {"-iquote", Form::WithValue, Route::Parsers},     {"-idirafter", Form::WithValue, Route::Parsers},
    {"-isysroot", Form::WithValue, Route::Parsers},   {"-nostdinc", Form::Prefix, Route::Parsers},
    {"-iprefix", Form::WithValue, Route::Parsers},    {"-trigraphs", Form::Exact, Route::Parsers},
    {"-iwithprefixbefore", Form::WithValue, Route::Parsers},
    {"-iwithprefix", Form::WithValue, Route::Parsers},
    {"-fsigned-char", Form::Exact, Route::Parsers},   {"-funsigned-char", Form::Exact, Route::Parsers},
    {"-fshort-enums", Form::Exact, Route::Parsers},   {"-fshort-wchar", Form::Exact, Route::Parsers},
    {"-mms-bitfields", Form::Exact, Route::Parsers},  {"-fwrapv", Form::Exact, Route::Parsers},
    {"-fchar8_t", Form::Exact, Route::Parsers},       {"-fno-char8_t", Form::Exact, Route::Parsers},
    {"-fno-rtti", Form::Exact, Route::Parsers},       {"-fms-extensions", Form::Exact, Route::Parsers},
    {"-fno-signed-char", Form::Exact, Route::Parsers},
    {"-fno-unsigned-char", Form::Exact, Route::Parsers},
    {"-fno-short-enums", Form::Exact, Route::Parsers},
    {"-fno-short-wchar", Form::Exact, Route::Parsers},
    {"-mno-ms-bitfields", Form::Exact, Route::Parsers},
    {"-mlong-double-", Form::Prefix, Route::Parsers},
    {"-fno-ms-extensions", Form::Exact, Route::Parsers},
    {"-fstrict-overflow", Form::Exact, Route::Parsers},
    {"-fno-strict-overflow", Form::Exact, Route::Parsers},
    {"-fno-operator-names", Form::Exact, Route::Parsers},
    {"-fno-access-control", Form::Exact, Route::Parsers},
    {"-fno-elide-constructors", Form::Exact, Route::Parsers},
    {"-fno-wrapv", Form::Exact, Route::Parsers},      {"-frtti", Form::Exact, Route::Parsers},
    {"-ftemplate-depth=", Form::Prefix, Route::Parsers},
    {"-fconstexpr-depth=", Form::Prefix, Route::Parsers},
    {"-fmacro-prefix-map=", Form::Prefix, Route::Parsers},
    {"-fdiagnostics-color", Form::Prefix, Route::Parsers},
    {"-fno-diagnostics-color", Form::Exact, Route::Parsers},

    {"--sysroot", Form::WithValue, Route::Everyone},  {"--gcc-", Form::Prefix, Route::Everyone},
    {"-stdlib=", Form::Prefix, Route::Everyone},      {"-pthread", Form::Exact, Route::Everyone},
    {"-march=", Form::Prefix, Route::Everyone},       {"-msse4", Form::Exact, Route::Everyone},

    {"-Wp,", Form::Prefix, Route::HostParser},        {"-P", Form::Exact, Route::HostParser},
    {"-dM", Form::Exact, Route::HostParser},          {"-dD", Form::Exact, Route::HostParser},
    {"-C", Form::Exact, Route::HostParser},           {"-CC", Form::Exact, Route::HostParser},
    {"-Xpreprocessor", Form::WithValue, Route::HostParser},

    {"-Xclang", Form::WithValue, Route::Clang},       {"-ferror-limit=", Form::Prefix, Route::Clang},
    {"-fconstexpr-steps=", Form::Prefix, Route::Clang},
    {"-fbracket-depth=", Form::Prefix, Route::Clang},
    {"-fcolor-diagnostics", Form::Exact, Route::Clang},
    {"-fno-color-diagnostics", Form::Exact, Route::Clang},
    {"-fno-caret-diagnostics", Form::Exact, Route::Clang},

    {"-l", Form::WithValue, Route::Linker},           {"-L", Form::WithValue, Route::Linker},
    {"-Wl,", Form::Prefix, Route::Linker},            {"-Xlinker", Form::WithValue, Route::Linker},
    {"-T", Form::WithValue, Route::Linker},           {"-z", Form::WithValue, Route::Linker},
    {"-u", Form::WithValue, Route::Linker},           {"-s", Form::Exact, Route::Linker},
    {"-shared", Form::Prefix, Route::Linker},         {"-static", Form::Prefix, Route::Linker},
    {"-pie", Form::Exact, Route::Linker},             {"-no-pie", Form::Exact, Route::Linker},
    {"-rdynamic", Form::Exact, Route::Linker},        {"-fuse-ld=", Form::Prefix, Route::Linker},
    {"-nostdlib", Form::Prefix, Route::Linker},       {"-nodefaultlibs", Form::Exact, Route::Linker},

    {"-O", Form::Prefix, Route::Host},                {"-g", Form::Prefix, Route::Host},
    {"-W", Form::Prefix, Route::Host},                {"-w", Form::Exact, Route::Host},
    {"-f", Form::Prefix, Route::Host},                {"-m", Form::Prefix, Route::Host},
    {"-pedantic", Form::Prefix, Route::Host},         {"-pipe", Form::Exact, Route::Host},
    {"-pg", Form::Exact, Route::Host},                {"--coverage", Form::Exact, Route::Host},
    {"--param", Form::WithValue, Route::Host},        {"-B", Form::WithValue, Route::Host},
    {"-Xassembler", Form::WithValue, Route::Host},
    {"-specs", Form::WithValue, Route::Host},         {"--specs", Form::WithValue, Route::Host},
    {"-save-temps", Form::Prefix, Route::Host},       {"-H", Form::Exact, Route::Host},
    {"-no-canonical-prefixes", Form::Exact, Route::Host},
};
// clang-format on

/// g++ knows processors that Clang does not.
bool namesUnknownProcessor(StringRef Argument) {
  return Argument.consume_front("-march=") && Argument != "native" &&
         X86::parseArchX86(Argument, /*Only64Bit=*/true) == X86::CK_None;
}

/// Whether it turns on or off a part of the processor, such as -mavx2, that Clang knows.
bool namesProcessorFeature(StringRef Argument) {
  if (!Argument.starts_with("-m"))
    return false;
  const std::string Word = Argument.str();
  unsigned Missing = 0, Count = 0;
  return clang::getDriverOptTable()
      .ParseArgs({Word.c_str()}, Missing, Count)
      .hasArg(clang::options::OPT_m_x86_Features_Group);
}

struct RefusedFlag {
  /// Matches the flag, and those that undo it.
  StringRef Family;
  /// Matches those that leave the language as it is.
  StringRef Harmless;
  StringRef Reason;
};

constexpr RefusedFlag RefusedFlags[] = {
    {"^-f(no-)?pack-struct", "^-fno-",
     "Axle's runtime and the standard library are built without it; pack single structs with "
     "[[gnu::packed]]"},
    {"^-f(no-)?(un)?signed-bitfields$", "^-f(no-un)?signed",
     "plain bit-fields are signed in a kernel; declare them unsigned"},
    {"^-f(no-)?single-precision-constant$", "^-fno-",
     "a literal such as 0.1 is a double in a kernel; write 0.1f"},
    {"^-fexec-charset=", "=utf-?8$", "a kernel's text is in UTF-8; write other bytes as escapes"},
    {"^-finput-charset=", "=(utf-?8|(us-)?ascii)$",
     "kernels are read as UTF-8; convert the source"},
    {"^-fwide-exec-charset=", "=(utf-?32|ucs-?4)le$",
     "a kernel's wide text is in UTF-32; write other values as escapes"},
    {"^-fsso-struct=", "=(native|little-endian)$",
     "a kernel's structs are little-endian; swap bytes with __builtin_bswap32 and the like"},
};

} // namespace

std::vector<std::string> sharedPreprocessorFlags(ArrayRef<std::string> Words) {
  std::vector<std::string> Shared;
  while (!Words.empty()) {
    const std::string &Word = Words.consume_front();
    const std::optional<PassedFlag> Flag = findPassedFlag(Word);
    if (!Flag || Flag->To != Route::Parsers)
      continue;
    Shared.push_back(Word);
    if (Flag->Takes == Form::WithValue && Word == Flag->Spelling && !Words.empty())
      Shared.push_back(Words.consume_front());
  }
  return Shared;
}

Error checkHostFlags(ArrayRef<std::string> Flags) {
  for (const RefusedFlag &Refused : RefusedFlags) {
    const Regex Family(Refused.Family);
    const auto Last =
        find_if(reverse(Flags), [&](const std::string &Flag) { return Family.match(Flag); });
    if (Last != Flags.rend() && !Regex(Refused.Harmless, Regex::IgnoreCase).match(*Last))
      return createStringError("'" + *Last + "' is not supported: " + Refused.Reason);
  }
  return Error::success();
}

std::optional<PassedFlag> findPassedFlag(StringRef Argument) {
  if (namesProcessorFeature(Argument))
    return PassedFlag{"-m", Form::Prefix, Route::Everyone};
  if (namesUnknownProcessor(Argument))
    return PassedFlag{"-march=", Form::Prefix, Route::Host};
  for (const PassedFlag &Flag : PassedFlags)
    if (Flag.Takes == Form::Exact ? Argument == Flag.Spelling : Argument.starts_with(Flag.Spelling))
      return Flag;
  return std::nullopt;
}

} // namespace axlec
