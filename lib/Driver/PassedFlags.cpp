#include "PassedFlags.h"

#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;

namespace axlec {
namespace {

// The first match wins. Clang gets only what changes the meaning of the source, so that flags for
// g++ alone, sanitizers and -ffast-math never touch a kernel.
// clang-format off
constexpr PassedFlag PassedFlags[] = {
    {"-I", Form::WithValue, Route::Parsers},          {"-D", Form::WithValue, Route::Parsers},
    {"-U", Form::WithValue, Route::Parsers},          {"-include", Form::WithValue, Route::Parsers},
    {"-imacros", Form::WithValue, Route::Parsers},    {"-isystem", Form::WithValue, Route::Parsers},
    {"-iquote", Form::WithValue, Route::Parsers},     {"-idirafter", Form::WithValue, Route::Parsers},
    {"-isysroot", Form::WithValue, Route::Parsers},   {"-nostdinc", Form::Prefix, Route::Parsers},
    {"-Wp,-D", Form::Prefix, Route::Parsers},         {"-Wp,-U", Form::Prefix, Route::Parsers},
    {"-fsigned-char", Form::Exact, Route::Parsers},   {"-funsigned-char", Form::Exact, Route::Parsers},
    {"-fshort-enums", Form::Exact, Route::Parsers},   {"-fshort-wchar", Form::Exact, Route::Parsers},
    {"-fpack-struct", Form::Prefix, Route::Parsers},  {"-fwrapv", Form::Exact, Route::Parsers},
    {"-fchar8_t", Form::Exact, Route::Parsers},       {"-fno-char8_t", Form::Exact, Route::Parsers},
    {"-fno-rtti", Form::Exact, Route::Parsers},       {"-fms-extensions", Form::Exact, Route::Parsers},
    {"-fno-signed-char", Form::Exact, Route::Parsers},
    {"-fno-unsigned-char", Form::Exact, Route::Parsers},
    {"-fno-short-enums", Form::Exact, Route::Parsers},
    {"-fno-short-wchar", Form::Exact, Route::Parsers},
    {"-fno-pack-struct", Form::Exact, Route::Parsers},
    {"-fno-wrapv", Form::Exact, Route::Parsers},      {"-frtti", Form::Exact, Route::Parsers},
    {"-ftemplate-depth=", Form::Prefix, Route::Parsers},
    {"-fconstexpr-depth=", Form::Prefix, Route::Parsers},
    {"-fmacro-prefix-map=", Form::Prefix, Route::Parsers},
    {"-fdiagnostics-color", Form::Prefix, Route::Parsers},
    {"-fno-diagnostics-color", Form::Exact, Route::Parsers},

    {"--sysroot", Form::WithValue, Route::Everyone},  {"--gcc-", Form::Prefix, Route::Everyone},
    {"-stdlib=", Form::Prefix, Route::Everyone},      {"-pthread", Form::Exact, Route::Everyone},
    {"-march=", Form::Prefix, Route::Everyone},       {"-mavx", Form::Exact, Route::Everyone},
    {"-mavx2", Form::Exact, Route::Everyone},         {"-mavx512f", Form::Exact, Route::Everyone},
    {"-msse4", Form::Prefix, Route::Everyone},        {"-mfma", Form::Exact, Route::Everyone},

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
    {"-Xassembler", Form::WithValue, Route::Host},    {"-Xpreprocessor", Form::WithValue, Route::Host},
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

} // namespace

std::optional<PassedFlag> findPassedFlag(StringRef Argument) {
  if (namesUnknownProcessor(Argument))
    return PassedFlag{"-march=", Form::Prefix, Route::Host};
  for (const PassedFlag &Flag : PassedFlags)
    if (Flag.Takes == Form::Exact ? Argument == Flag.Spelling : Argument.starts_with(Flag.Spelling))
      return Flag;
  return std::nullopt;
}

} // namespace axlec
