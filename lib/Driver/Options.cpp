#include "Options.h"

#include "ShellWords.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace axlec {
namespace {

/// Who gets a flag that axlec only passes on.
enum class Route : uint8_t {
  Parsers,  // Clang, and the host compiler when it compiles
  Everyone, // those, and the link
  Clang,
  Host,
  Linker,
};

enum class Form : uint8_t { Exact, Prefix, WithValue };

struct PassedFlag {
  StringRef Spelling;
  Form Takes;
  Route To;
};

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
    {"-Xassembler", Form::WithValue, Route::Host},
};
// clang-format on

constexpr StringLiteral Help = R"(Usage: axlec [options] <file>...

Compiles the AXLE_KERNEL functions in C++ sources to PTX, and the rest with the host compiler.

Output:
  -o <file>               Where to write; the default is a.out, <source>.o or standard output
  -c                      Compile to objects and do not link
  -fsyntax-only           Check and plan the kernels, and write nothing
  --emit=<stage>          Write one stage:
                            ir      the array IR, after simplification
                            plan    one 'stage' for each pass over memory
                            llvm    the GPU kernels as LLVM IR
                            ptx     the GPU kernels as PTX
                            cpp     the C++ file to compile in place of the source
                            module  the kernels alone, as a file for axle::module
  --no-simplify           With --emit=ir, write the IR as it was lifted
  -MD, -MMD, -MF <file>, -MT <target>, -MQ <target>, -MP
                          Also write a Makefile rule with the headers that were read

Kernels:
  --arch=<sm_XY>,...      Targets, from sm_75; the default runs on all of them
  --[no-]cubin            Also embed machine code, which saves the driver's compilation
  -g                      Also give profilers the source lines of the GPU code
  --[no-]fast-math        Approximate float division, roots and common functions
  --[no-]check-bounds     Check table(i) in element functions on the GPU too
  -Rpass=fusion           Remark on what was fused
  -Rpass-missed=fusion    Remark on what was not, and why

Tools:
  --host-compiler=<path>  The default is $CXX, or else c++
  --cuda-path=<folder>    The CUDA toolkit to take libdevice and ptxas from
  -v                      Show the host compiler's commands
  --help, --version
  @<file>                 Read more arguments from a file

A C++ compiler's usual flags (-I, -D, -std=, -O2, -g, -W..., -f..., -L, -l, ...) are passed on.
$AXLEC_FLAGS holds default flags, which the command line overrides.
)";

class Parser {
public:
  Error parseDefaults(StringRef Text) {
    Expected<std::vector<std::string>> Words = splitShellWords(Text);
    if (!Words)
      return Words.takeError();
    InDefaults = true;
    Error Outcome = parseEach(map_to_vector(*Words, [](auto &Word) { return Word.c_str(); }));
    InDefaults = HasTargets = false;
    return Outcome;
  }

  Expected<Options> parse(ArrayRef<const char *> Arguments) {
    if (Error Mistake = parseEach(Arguments))
      return Mistake;
    for (const auto &[To, Text] : Postponed)
      route(To, Text);
    return std::move(Result);
  }

private:
  Error parseEach(ArrayRef<const char *> Arguments) {
    BumpPtrAllocator Strings;
    SmallVector<const char *> Expanded(Arguments);
    if (Error Failure =
            cl::ExpansionContext(Strings, cl::TokenizeGNUCommandLine).expandResponseFiles(Expanded))
      return Failure;
    for (Rest = Expanded; !Rest.empty() && Problem.empty();) {
      Current = Rest.consume_front();
      if (!Current.starts_with("-"))
        addFile();
      else if (!parseGoal() && !parseSwitch() && !parseOwnFlag() && !parseDependencyFlag() &&
               !passOn())
        fail("unknown option '" + Current + "'; see axlec --help");
      if (InDefaults && Problem.empty() && namesInputOrOutput())
        fail("'" + Current + "' cannot be a default; name inputs and outputs on the command line");
    }
    return Problem.empty() ? Error::success() : createStringError(Problem);
  }

  bool namesInputOrOutput() const {
    return !Current.starts_with("-") || Result.Wanted != Goal::Program || !Result.Output.empty() ||
           !Result.Dependencies.File.empty();
  }

  void fail(const Twine &Why) { Problem = Why.str(); }

  /// Matches `-Xvalue`, `-X value`, and for a long option `--x=value`.
  std::optional<StringRef> value(StringRef Spelling) {
    StringRef Value = Current;
    if (!Value.consume_front(Spelling))
      return std::nullopt;
    if (Value.empty() && !Rest.empty())
      return Rest.consume_front();
    if (!Value.empty() && Spelling.starts_with("--") && !Value.consume_front("="))
      return std::nullopt;
    if (Value.empty())
      fail("'" + Spelling + "' needs a value");
    return Value;
  }

  void addFile() {
    const Input::Role ByName =
        StringSwitch<Input::Role>(sys::path::extension(Current))
            .Cases({".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP"}, Input::Cpp)
            .Case(".c", Input::C)
            .Default(Input::LinkerFile);
    if (Current.starts_with("@"))
      fail("cannot read the response file '" + Current.drop_front() + "'");
    Result.Inputs.push_back({Language.value_or(ByName), Current.str()});
  }

  /// Help wins over everything, and `-c` yields to the goals that stop earlier.
  void want(Goal Wanted) {
    if (Result.Wanted < Goal::Help && (Wanted != Goal::Object || Result.Wanted == Goal::Program))
      Result.Wanted = Wanted;
  }

  bool parseGoal() {
    if (const std::optional<StringRef> Stage = value("--emit")) {
      const auto Wanted = StringSwitch<std::optional<Goal>>(*Stage)
                              .Case("ir", Goal::IR)
                              .Case("plan", Goal::Plan)
                              .Case("llvm", Goal::LLVM)
                              .Case("ptx", Goal::Ptx)
                              .Case("cpp", Goal::Cpp)
                              .Case("module", Goal::Module)
                              .Default(std::nullopt);
      if (Wanted)
        want(*Wanted);
      else
        fail("cannot emit '" + *Stage + "'; the stages are ir, plan, llvm, ptx, cpp and module");
      return true;
    }
    const auto Wanted = StringSwitch<std::optional<Goal>>(Current)
                            .Case("-c", Goal::Object)
                            .Case("-fsyntax-only", Goal::Check)
                            .Cases({"--help", "-h"}, Goal::Help)
                            .Case("--version", Goal::Version)
                            .Default(std::nullopt);
    if (Wanted)
      want(*Wanted);
    return Wanted.has_value();
  }

  /// Each has a form with `no-`, so that the command line can undo a default.
  bool parseSwitch() {
    StringRef Name = Current;
    const bool IsOn = !Name.consume_front("--no-");
    if (IsOn && !Name.consume_front("--"))
      return false;
    bool *Switch = StringSwitch<bool *>(Name)
                       .Case("fast-math", &Result.CodeGen.FastMath)
                       .Case("check-bounds", &Result.CheckBounds)
                       .Case("cubin", &Result.EmbedCubins)
                       .Default(nullptr);
    if (Switch)
      *Switch = IsOn;
    return Switch != nullptr;
  }

  bool parseOwnFlag() {
    std::optional<StringRef> Value;
    auto Takes = [&](StringRef Spelling) { return (Value = value(Spelling)).has_value(); };
    if (Takes("-o"))
      Result.Output = *Value;
    else if (Takes("-x"))
      setLanguage(*Value);
    else if (Takes("--arch"))
      setTargets(*Value);
    else if (Takes("--host-compiler"))
      Result.HostCompiler = *Value;
    else if (Takes("--cuda-path"))
      Result.CudaPath = *Value;
    else if (Takes("-std=") || Takes("--std"))
      setStandard(*Value);
    else if (Takes("-Rpass="))
      Result.RemarkFused = namesFusion(*Value);
    else if (Takes("-Rpass-missed="))
      Result.RemarkMissed = namesFusion(*Value);
    else if (Current == "--no-simplify")
      Result.Simplify = false;
    else if (Current == "-v")
      Result.Verbose = true;
    else if (Current == "--embed-ir")
      Result.CodeGen.EmbedIR = true;
    else if (Current == "--small-tiles")
      Result.CodeGen.SmallTiles = true;
    else if (Takes("--sabotage"))
      setSabotage(*Value);
    else if (Current == "-m32" || Current == "-mx32")
      fail("'" + Current + "' is not supported; the host must have 64-bit pointers, like the GPU");
    else
      return false;
    return true;
  }

  bool parseDependencyFlag() {
    DependencyOptions &Dependencies = Result.Dependencies;
    if (Current == "-MD" || Current == "-MMD" || Current == "-MP") {
      Dependencies.IsWanted |= Current != "-MP";
      Dependencies.Flags.emplace_back(Current);
      return true;
    }
    if (const std::optional<StringRef> File = value("-MF")) {
      Dependencies.File = *File;
      return true;
    }
    for (const char *Spelling : {"-MT", "-MQ"})
      if (const std::optional<StringRef> Target = value(Spelling)) {
        Dependencies.Flags.insert(Dependencies.Flags.end(), {Spelling, Target->str()});
        Dependencies.HasTarget = true;
        return true;
      }
    return false;
  }

  bool passOn() {
    for (const PassedFlag &Flag : PassedFlags) {
      if (Flag.Takes == Form::Exact ? Current != Flag.Spelling
                                    : !Current.starts_with(Flag.Spelling))
        continue;
      // Among folders to search the first wins, and a library must follow what uses it.
      const bool GoesLast =
          InDefaults &&
          is_contained({"-I", "-isystem", "-iquote", "-idirafter", "-L", "-l"}, Flag.Spelling);
      auto Pass = [&](StringRef Text) {
        if (GoesLast)
          Postponed.emplace_back(Flag.To, Text);
        else
          route(Flag.To, Text);
      };
      Pass(Current);
      if (Flag.Takes == Form::WithValue && Current == Flag.Spelling)
        Pass(*value(Flag.Spelling));
      noteDebugFlag();
      return true;
    }
    return false;
  }

  /// The host compiler's flags for debug info apply to the GPU code's lines too.
  void noteDebugFlag() {
    StringRef Mapping = Current;
    if (Mapping.consume_front("-ffile-prefix-map=") || Mapping.consume_front("-fdebug-prefix-map="))
      Result.CodeGen.PrefixMap.emplace_back(Mapping.split('='));
    else if (Regex("^-g((gdb)?[0-3]?|dwarf(-[2-5])?|line-tables-only)$").match(Current))
      Result.CodeGen.LineInfo = !Current.ends_with("0");
  }

  void route(Route To, StringRef Text) {
    if (To == Route::Parsers || To == Route::Everyone || To == Route::Clang)
      Result.ClangFlags.emplace_back(Text);
    if (To == Route::Parsers)
      Result.CompileFlags.emplace_back(Text);
    if (To == Route::Everyone || To == Route::Host)
      Result.HostFlags.emplace_back(Text);
    if (To == Route::Linker)
      Result.Inputs.push_back({Input::LinkerFlag, Text.str()});
  }

  void setLanguage(StringRef Name) {
    if (Name == "c++" || Name == "c")
      Language = Name == "c" ? Input::C : Input::Cpp;
    else if (Name == "none")
      Language.reset();
    else
      fail("unknown language '" + Name + "'; -x takes c++, c or none");
  }

  void setSabotage(StringRef Name) {
    if (Name != "drop-barrier" && Name != "swap-scan-operands")
      fail("unknown fault '" + Name + "'; --sabotage takes drop-barrier or swap-scan-operands");
    Result.CodeGen.Sabotage = Name;
  }

  void setStandard(StringRef Name) {
    if (!Regex("^(c|gnu)\\+\\+2[0-9a-z]$").match(Name))
      fail("'-std=" + Name + "' is not supported; Axle needs C++20 or later");
    Result.Standard = ("-std=" + Name).str();
  }

  void setTargets(StringRef List) {
    std::vector<uint32_t> &Targets = Result.CodeGen.Targets;
    if (!std::exchange(HasTargets, true))
      Targets.clear();
    for (const StringRef Name : split(List, ',')) {
      uint32_t Target = 0;
      if (!Name.starts_with("sm_") || Name.drop_front(3).getAsInteger(10, Target) ||
          !isSupportedTarget(Target))
        return fail("unknown target '" + Name +
                    "'; --arch takes sm_75 and later, as in sm_80,sm_90");
      Targets.push_back(Target);
    }
    sort(Targets);
    Targets.erase(unique(Targets), Targets.end());
  }

  bool namesFusion(StringRef Pattern) {
    const Regex Passes(Pattern);
    if (!Passes.isValid())
      fail("'" + Pattern + "' is not a regular expression");
    return Passes.isValid() && Passes.match("fusion");
  }

  ArrayRef<const char *> Rest;
  StringRef Current;
  std::optional<Input::Role> Language;
  bool HasTargets = false, InDefaults = false;
  std::vector<std::pair<Route, std::string>> Postponed;
  std::string Problem;
  Options Result;
};

} // namespace

Expected<Options> parseOptions(ArrayRef<const char *> Arguments, StringRef Defaults) {
  Parser Flags;
  if (Error Mistake = Flags.parseDefaults(Defaults))
    return createStringError("in AXLEC_FLAGS: " + toString(std::move(Mistake)));
  return Flags.parse(Arguments);
}

void printHelp(raw_ostream &Out) { Out << Help; }

std::vector<std::string> dependencyFlags(const Options &Given, StringRef Source, StringRef Target) {
  const DependencyOptions &Dependencies = Given.Dependencies;
  if (!Dependencies.IsWanted)
    return {};
  SmallString<128> File(Dependencies.File);
  if (File.empty()) {
    File = Target;
    // Each source of one program needs a file of its own.
    if (Given.Wanted == Goal::Program && count_if(Given.Inputs, std::mem_fn(&Input::isSource)) > 1)
      File = (Target + "-" + sys::path::stem(Source) + ".d").str();
    sys::path::replace_extension(File, "d");
  }
  std::vector<std::string> Flags = Dependencies.Flags;
  Flags.insert(Flags.end(), {"-MF", std::string(File)});
  if (!Dependencies.HasTarget)
    Flags.insert(Flags.end(), {"-MQ", Target.str()});
  return Flags;
}

} // namespace axlec
