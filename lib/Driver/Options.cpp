#include "Options.h"

#include "BuildFlags.h"
#include "HostCommand.h"
#include "PassedFlags.h"
#include "ShellWords.h"

#include "Frontend/Reporter.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace axlec {
namespace {

constexpr StringLiteral Help = R"(Usage: axlec [options] <file>...

Compiles the AXLE_KERNEL functions in C++ sources for GPUs and the CPU, and the rest with the host
compiler.

Output:
  -o <file>               Where to write; the default is a.out, <source>.o or standard output
  -c                      Compile to objects and do not link
  -E                      Only preprocess
  -fsyntax-only           Check and plan the kernels, and write nothing
  --emit=<stage>          Write one stage:
                            ir      the array IR, after simplification
                            plan    one 'stage' for each pass over memory
                            llvm    the GPU kernels as LLVM IR
                            ptx     the GPU kernels as PTX
                            asm     the code for the CPU, in the best instruction set
                            cpp     the C++ file to compile in place of the source
                            module  the kernels alone, as a file for axle::module
  --no-simplify           With --emit=ir, write the IR as it was lifted
  -MD, -MMD, -MF <file>, -MT <target>, -MQ <target>, -MP
                          Also write a Makefile rule with the headers that were read
  -M, -MM                 Write only that rule

Kernels:
  --arch=<sm_XY>,...      Targets, from sm_75; the default runs on all of them
  --[no-]cubin            Also embed machine code, which saves the driver's compilation
  --[no-]cpu              Also embed code for the CPU, which is the default
  --cpu-isa=<set>,...     Its instruction sets; the default is baseline,avx2,avx512
  -g                      Also give profilers the source lines of the GPU code
  --[no-]fast-math        Approximate float division, roots and common functions
  --[no-]check-bounds     Check table(i) in element functions on the GPU too
  -Rpass=fusion           Remark on what was fused
  -Rpass-missed=fusion    Remark on what was not, and why
  -Wno-axle-<name>        Silence a warning: associativity, sign-compare or negative-index

Tools:
  --host-compiler=<path>  The default is $CXX, or else c++
  --cuda-path=<folder>    The CUDA toolkit to take libdevice and ptxas from
  -p <folder>             Take the source's flags from the compile_commands.json there
  -Xhost <flag>           Pass the host compiler a flag that axlec does not know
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
    return Words ? parseDefaults(*Words) : Words.takeError();
  }

  /// Those that stand in the host compiler's own command. The standard is always axlec's choice.
  Error parseCompilerFlags(ArrayRef<std::string> Words) {
    const SaveAndRestore KeepStandard(Result.Standard);
    const SaveAndRestore ForHost(InHostFlags, true);
    return parseDefaults(Words);
  }

  Error parseBuild(const BuildFlags &Build) {
    const SaveAndRestore<StringRef> InBuild(Directory, Build.Directory);
    if (!Build.HostCompiler.empty())
      Result.HostCompiler = Build.HostCompiler;
    InHostFlags = true;
    Error Outcome = parseDefaults(Build.Host);
    InHostFlags = false;
    return Outcome ? std::move(Outcome) : parseDefaults(Build.Own);
  }

  Expected<Options> parse(ArrayRef<const char *> Arguments) {
    if (Error Mistake = parseEach(Arguments))
      return Mistake;
    for (const auto &Layer : reverse(Postponed))
      for (const auto &[To, Text] : Layer)
        route(To, Text);
    append_range(Result.ClangFlags, sharedPreprocessorFlags(PreprocessorWords));
    if (Error Refused = checkHostFlags(Result.HostFlags))
      return Refused;
    // Only the last counts: a build may set an old standard for all, and a newer one for some.
    if (!Regex("^-std=(c|gnu)\\+\\+2[0-9a-z]$").match(Result.Standard))
      return createStringError("'" + Result.Standard +
                               "' is not supported; Axle needs C++20 or later");
    return std::move(Result);
  }

private:
  /// Flags that yield to all that are parsed later.
  Error parseDefaults(ArrayRef<std::string> Words) {
    InDefaults = true;
    Postponed.emplace_back();
    Error Outcome = parseEach(map_to_vector(Words, [](auto &Word) { return Word.c_str(); }));
    InDefaults = HasTargets = false;
    return Outcome;
  }

  Error parseEach(ArrayRef<const char *> Arguments) {
    BumpPtrAllocator Strings;
    SmallVector<const char *> Expanded(Arguments);
    if (Error Failure =
            cl::ExpansionContext(Strings, cl::TokenizeGNUCommandLine).expandResponseFiles(Expanded))
      return Failure;
    for (Rest = Expanded; !Rest.empty() && Problem.empty();) {
      Current = Rest.consume_front();
      if (InHostFlags) {
        parseHostFlag();
        continue;
      }
      if (!Current.starts_with("-"))
        addFile();
      else if (!parseGoal() && !parseSwitch() && !parseWarning() && !parseOwnFlag() &&
               !parseDialect() && !parseDependencyFlag() && !passOn())
        fail("unknown option '" + Current + "'; see axlec --help");
      if (InDefaults && Problem.empty() && namesInputOrOutput())
        fail("'" + Current + "' cannot be a default; name inputs and outputs on the command line");
    }
    return Problem.empty() ? Error::success() : createStringError(Problem);
  }

  /// What axlec does not know is still the host compiler's, which has accepted it in the build.
  void parseHostFlag() {
    if (!parseDialect() && !parseWarning() && !passOn())
      route(Route::Host, Current);
  }

  /// Even this way, a flag that changes what the source means reaches both compilers.
  void passToHost(StringRef Word) {
    const std::optional<PassedFlag> Flag = findPassedFlag(Word);
    const bool IsShared = Flag && Flag->To == Route::Parsers;
    route(IsShared || HostFlagNeedsValue ? Route::Parsers : Route::Host, Word);
    HostFlagNeedsValue = IsShared && Flag->Takes == Form::WithValue && Word == Flag->Spelling;
  }

  /// Returns false if the flag is the host compiler's too.
  bool parseWarning() {
    Result.NoWarnings |= Current == "-w";
    StringRef Name = Current;
    const bool IsOff = Name.consume_front("-Wno-");
    if (!IsOff && !Name.consume_front("-W"))
      return false;
    const bool IsOwn = Name.consume_front("axle-");
    if (IsOwn && !isWarningName(Name))
      fail("unknown warning '" + Current + "'; see axlec --help");
    if (IsOff && (IsOwn || Name == "sign-compare"))
      Result.Silenced.emplace(Name);
    else if (IsOwn || Name == "sign-compare")
      Result.Silenced.erase(Name.str());
    return IsOwn;
  }

  bool namesInputOrOutput() const {
    return !Current.starts_with("-") || Result.Wanted != Goal::Program || !Result.Output.empty() ||
           !Result.Dependencies.File.empty() || !Result.Database.empty() ||
           !Result.CMakeSettings.empty() || !Result.KernelList.empty();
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

  /// Help wins over everything, `-c` yields to the goals that stop earlier, and `-E` to `-M`.
  void want(Goal Wanted) {
    if (Wanted == Goal::Preprocessed && Result.Wanted == Goal::Rule)
      return;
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
                              .Case("asm", Goal::Assembly)
                              .Case("cpp", Goal::Cpp)
                              .Case("module", Goal::Module)
                              .Default(std::nullopt);
      if (Wanted)
        want(*Wanted);
      else
        fail("cannot emit '" + *Stage +
             "'; the stages are ir, plan, llvm, ptx, asm, cpp and module");
      return true;
    }
    const auto Wanted = StringSwitch<std::optional<Goal>>(Current)
                            .Case("-c", Goal::Object)
                            .Case("-E", Goal::Preprocessed)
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
                       .Case("cpu", &Result.WantsCpuCode)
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
    else if (Takes("--cpu-isa"))
      setInstructionSets(*Value);
    else if (Takes("--host-compiler"))
      Result.HostCompiler = *Value;
    else if (Takes("--cuda-path"))
      Result.CudaPath = *Value;
    else if (Takes("-p=") || (Current == "-p" && Takes("-p")))
      Result.Database = *Value;
    else if (Takes("--cmake-settings"))
      Result.CMakeSettings = *Value;
    else if (Current == "-Xhost" && Takes("-Xhost"))
      passToHost(*Value);
    else if (Takes("-Rpass="))
      Result.RemarkFused = namesFusion(*Value);
    else if (Takes("-Rpass-missed="))
      Result.RemarkMissed = namesFusion(*Value);
    else if (Takes("--list-kernels"))
      Result.KernelList = *Value;
    else if (Current == "--only-requested")
      Result.OnlyRequested = true;
    else if (Current == "--no-simplify")
      Result.Simplify = false;
    else if (Current == "-v")
      Result.Verbose = true;
    else if (Current == "--embed-ir")
      Result.CodeGen.EmbedIR = true;
    else if (Current == "--small-tiles")
      Result.CodeGen.SmallTiles = true;
    else if (Takes("--tune"))
      tune(*Value);
    else if (Takes("--sabotage"))
      setSabotage(*Value);
    else
      return false;
    return true;
  }

  bool parseDialect() {
    std::optional<StringRef> Standard = value("-std=");
    if (!Standard)
      Standard = value("--std");
    if (Standard)
      Result.Standard = ("-std=" + *Standard).str();
    else if (Current == "-m32" || Current == "-mx32")
      fail("'" + Current + "' is not supported; the host must have 64-bit pointers, like the GPU");
    else
      return false;
    return true;
  }

  bool parseDependencyFlag() {
    DependencyOptions &Dependencies = Result.Dependencies;
    if (is_contained({"-M", "-MM", "-MD", "-MMD", "-MP"}, Current)) {
      if (Current == "-M" || Current == "-MM")
        want(Goal::Rule);
      Dependencies.IsWanted |= Current.ends_with("D");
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
    const std::optional<PassedFlag> Flag = findPassedFlag(Current);
    if (!Flag)
      return false;
    const StringRef Spelling = Flag->Spelling;
    std::vector<std::string> Words{Current.str()};
    if (Flag->Takes == Form::WithValue && Current == Spelling)
      Words.emplace_back(*value(Spelling));

    // Among folders to search the first wins, and a library must follow what uses it.
    const bool IsSearched =
        is_contained({"-I", "-isystem", "-iquote", "-idirafter", "-L"}, Spelling);
    if (!Directory.empty() &&
        (IsSearched || is_contained({"-include", "-imacros", "-isysroot", "--sysroot"}, Spelling)))
      Words = {Spelling.str(), fromDirectory(Words.size() > 1 ? Words.back() : *value(Spelling),
                                             /*MustExist=*/!IsSearched)};
    if (Spelling == "-Xpreprocessor")
      PreprocessorWords.push_back(Words.back());
    else if (Spelling == "-Wp,")
      for (const StringRef Word : drop_begin(split(Current, ',')))
        PreprocessorWords.emplace_back(Word);
    Route To = Flag->To;
    if (InHostFlags && To == Route::Clang) // then the host compiler is a Clang too
      To = Spelling == "-Xclang" ? Route::Host : Route::Parsers;
    for (const std::string &Word : Words)
      if (InDefaults && (IsSearched || Spelling == "-l"))
        Postponed.back().emplace_back(To, Word);
      else
        route(To, Word);
    noteDebugFlag();
    return true;
  }

  /// A build's paths start from its own folder. A file that is not there is one to search for.
  std::string fromDirectory(StringRef Path, bool MustExist) const {
    SmallString<256> Whole(Path);
    sys::path::make_absolute(Directory, Whole);
    return std::string(!MustExist || sys::fs::exists(Whole) ? Whole.str() : Path);
  }

  /// The host compiler's flags for debug info apply to the GPU code's lines too.
  void noteDebugFlag() {
    StringRef Mapping = Current;
    if (Current.starts_with("-ffile-prefix-map=")) // it changes __FILE__ too
      route(Route::Clang, ("-fmacro-prefix-map=" + Current.split('=').second).str());
    if (Mapping.consume_front("-ffile-prefix-map=") || Mapping.consume_front("-fdebug-prefix-map="))
      Result.CodeGen.PrefixMap.emplace_back(Mapping.split('='));
    else if (Regex("^-g((gdb)?[0-3]?|dwarf(-[2-5])?|line-tables-only)$").match(Current))
      Result.CodeGen.LineInfo = !Current.ends_with("0");
  }

  void route(Route To, StringRef Text) {
    if (To == Route::Parsers || To == Route::Everyone || To == Route::Clang)
      Result.ClangFlags.emplace_back(Text);
    if (To == Route::Parsers || To == Route::HostParser)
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

  void tune(StringRef Setting) {
    const auto [Name, Text] = Setting.split('=');
    unsigned *Number = Result.CodeGen.Tuned.find(Name);
    if (!Number || Text.getAsInteger(10, *Number) || *Number == 0)
      fail("'--tune=" + Setting + "' must give a name of Tuning.def and a number, as in " +
           "--tune=MapThreads=128");
  }

  void setSabotage(StringRef Name) {
    if (Name != "drop-barrier" && Name != "swap-scan-operands")
      fail("unknown fault '" + Name + "'; --sabotage takes drop-barrier or swap-scan-operands");
    Result.CodeGen.Sabotage = Name;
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

  void setInstructionSets(StringRef List) {
    Result.CodeGen.InstructionSets.clear();
    for (const StringRef Name : split(List, ',')) {
      const auto *Found = find(format::InstructionSetNames, std::string_view(Name));
      if (Found == std::end(format::InstructionSetNames))
        return fail("unknown instruction set '" + Name +
                    "'; --cpu-isa takes baseline, avx2 and avx512");
      Result.CodeGen.InstructionSets.push_back(
          format::InstructionSet(Found - format::InstructionSetNames));
    }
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
  bool HasTargets = false, InDefaults = false, InHostFlags = false, HostFlagNeedsValue = false;
  std::vector<std::string> PreprocessorWords;
  /// Where relative paths start, if not in the current folder.
  StringRef Directory;
  /// For each layer of defaults.
  std::vector<std::vector<std::pair<Route, std::string>>> Postponed;
  std::string Problem;
  Options Result;
};

Expected<Options> parseLayers(ArrayRef<std::string> CompilerFlags, StringRef Defaults,
                              const BuildFlags &Build, ArrayRef<const char *> Arguments) {
  Parser Flags;
  if (Error Mistake = Flags.parseCompilerFlags(CompilerFlags))
    return createStringError("in the host compiler's command: " + toString(std::move(Mistake)));
  if (Error Mistake = Flags.parseDefaults(Defaults))
    return createStringError("in AXLEC_FLAGS: " + toString(std::move(Mistake)));
  if (Error Mistake = Flags.parseBuild(Build))
    return createStringError("in the build's flags: " + toString(std::move(Mistake)));
  return Flags.parse(Arguments);
}

Expected<BuildFlags> readBuildFlags(const Options &Given) {
  if (Given.Database.empty())
    return readCMakeSettings(Given.CMakeSettings);
  const auto Sources = to_vector(make_filter_range(Given.Inputs, std::mem_fn(&Input::isSource)));
  if (Sources.size() != 1 || Sources.front().Kind != Input::Cpp)
    return createStringError("-p takes the flags of one C++ source file");
  return readCompilationDatabase(Given.Database, Sources.front().Text);
}

} // namespace

Expected<Options> parseOptions(ArrayRef<const char *> Arguments, StringRef Defaults) {
  // The command line both says where more flags are and overrides them.
  Expected<Options> Given = parseLayers({}, Defaults, {}, Arguments);
  if (!Given || Given->Wanted >= Goal::Help)
    return Given;
  BuildFlags Build;
  if (!Given->Database.empty() || !Given->CMakeSettings.empty()) {
    if (Error Unreadable = readBuildFlags(*Given).moveInto(Build))
      return Unreadable;
    Given = parseLayers({}, Defaults, Build, Arguments);
    if (!Given)
      return Given;
  }
  // Only the goals that run the host compiler fail without it.
  const std::optional<HostCommand> Host = expectedToOptional(findHostCommand(Given->HostCompiler));
  if (!Host || Host->Flags.empty())
    return Given;
  return parseLayers(Host->Flags, Defaults, Build, Arguments);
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
