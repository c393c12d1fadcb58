#include "Compile.h"

#include "Assembler.h"
#include "Configuration.h"
#include "EmitCpp.h"
#include "HostMacros.h"
#include "TemporaryFile.h"

#include "Format/ModuleFile.h"
#include "Shards/Distribute.h"
#include "Transforms/Passes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MD5.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace axlec {

char AlreadyReported::ID;

namespace {

bool generatesCode(Goal Wanted) {
  return Wanted != Goal::Check && Wanted != Goal::IR && Wanted != Goal::Plan;
}

bool embedsCode(Goal Wanted) {
  return generatesCode(Wanted) && !is_contained({Goal::LLVM, Goal::Ptx, Goal::Assembly}, Wanted);
}

/// Such a program runs its kernels as the host compiler built them, where its tools can follow.
bool isBuiltForDebugging(const Options &Given) {
  bool IsOptimized = false;
  std::set<StringRef> Sanitizers;
  for (StringRef Flag : Given.HostFlags)
    if (Flag.starts_with("-O"))
      IsOptimized = Flag != "-O0";
    else if (Flag.consume_front("-fsanitize="))
      for (const StringRef Name : split(Flag, ','))
        Sanitizers.insert(Name);
    else if (Flag.consume_front("-fno-sanitize="))
      std::erase_if(Sanitizers, [&](StringRef Name) {
        return Flag == "all" || is_contained(split(Flag, ','), Name);
      });
  return !Sanitizers.empty() || (Given.CodeGen.LineInfo && !IsOptimized);
}

CodeGenOptions codeGenOptions(const Options &Given) {
  CodeGenOptions CodeGen = Given.CodeGen;
  const bool HasReference = Given.Wanted != Goal::Module && Given.Wanted != Goal::Assembly;
  if (!Given.WantsCpuCode || Triple(sys::getProcessTriple()).getArch() != Triple::x86_64 ||
      (HasReference && isBuiltForDebugging(Given)))
    CodeGen.InstructionSets.clear();
  return CodeGen;
}

/// Everything after the frontend. Its errors go to the reporter.
class Pipeline {
public:
  Pipeline(const Options &Given, const CodeGenOptions &CodeGen, Unit &Lifted, Reporter &Report)
      : Given(Given), CodeGen(CodeGen), Lifted(Lifted), Program(Lifted.Program), Report(Report) {}

  void run(raw_ostream &Out) {
    if (Given.Wanted == Goal::IR && !Given.Simplify) {
      print(Program, Out);
      failed(verify(Program), Refusal::CompilerBug, {});
      return;
    }
    if (failed(verify(Program), Refusal::CompilerBug, {}) ||
        failed(optimize(Program), Refusal::CompilerBug, {}))
      return;
    if (Given.Wanted == Goal::IR)
      return print(Program, Out);

    const std::vector<Plan> Plans = plan();
    if (Report.hasErrors() || Given.Wanted == Goal::Check)
      return;
    if (Given.Wanted == Goal::Plan) {
      for (const Plan &P : Plans)
        print(P, Out);
    } else if (!embedsCode(Given.Wanted)) {
      const Listing What = Given.Wanted == Goal::LLVM  ? Listing::LLVM
                           : Given.Wanted == Goal::Ptx ? Listing::Ptx
                                                       : Listing::Assembly;
      failed(printListing(Plans, Program, CodeGen, What, Out), Refusal::CannotCompile,
             Plans.size() == 1 ? Program.Kernels.front().Where : Location{});
    } else {
      build(Plans);
    }
  }

  /// For the goals that embed code, `run` leaves these and prints nothing.
  std::vector<format::Image> Images;

private:
  bool failed(Error Outcome, Refusal As, const Location &At) {
    if (!Outcome)
      return false;
    Report.error(As, At, {toString(std::move(Outcome))});
    return true;
  }

  std::vector<Plan> plan() {
    std::vector<Plan> Plans;
    for (Kernel &K : Program.Kernels) {
      if (const auto Found = K.hasShards() ? distribute(K, *Program.Scalars) : std::nullopt) {
        Report.error(Refusal::NeedsAllRows, Found->Where.File.empty() ? K.Where : Found->Where,
                     {Found->Reason});
        continue;
      }
      Expected<Plan> Planned = planKernel(K);
      if (failed(Planned.takeError(), Refusal::CannotCompile, K.Where))
        continue;
      for (const Remark &R : Planned->Remarks)
        if (R.IsMissed ? Given.RemarkMissed : Given.RemarkFused)
          Report.remark(R.Where.File.empty() ? K.Where : R.Where,
                        formatv(false, R.Text.c_str(), R.Stage).str() +
                            (R.IsMissed ? " [-Rpass-missed=fusion]" : " [-Rpass=fusion]"));
      Plans.push_back(std::move(*Planned));
    }
    return Plans;
  }

  void build(ArrayRef<Plan> Plans) {
    if (const auto Failure = buildImages(Plans, Program, CodeGen, Images))
      return Report.error(Refusal::CannotCompile, Program.Kernels[Failure->Kernel].Where,
                          {Failure->Message});
    for (auto [Image, Bound] : zip_equal(Images, Lifted.Bindings))
      Image.Results = Bound.Results;
  }

  const Options &Given;
  const CodeGenOptions &CodeGen;
  Unit &Lifted;
  Module &Program;
  Reporter &Report;
};

Expected<std::string> moduleOf(const std::vector<format::Image> &Images, StringRef Source) {
  if (Images.empty())
    return createStringError("'" + Source +
                             "' has no kernel to put in a module; a template needs an explicit "
                             "instantiation for each instance");
  if (const format::Image *Again = format::findDuplicate(Images))
    return createStringError(
        formatv("a module cannot tell '{0}' ({1}:{2}) from an earlier kernel; rename one of them",
                format::signatureOf(*Again), Again->Where.File, Again->Where.Line));
  return format::encodeModule(Images);
}

Expected<FrontendOptions> frontendOptions(const Options &Given, const Installation &Files,
                                          StringRef Source) {
  FrontendOptions Frontend{.Source = Source.str(), .Flags = {Given.Standard}};
  HostMacros Host = findHostMacros(Given);
  append_range(Frontend.Flags, Host.Definitions);
  append_range(Frontend.Flags, Given.ClangFlags);
  for (const std::string &Folder : Host.Folders)
    Frontend.Flags.insert(Frontend.Flags.end(), {"-idirafter", Folder});
  if (Given.CheckBounds)
    Frontend.Flags.emplace_back("-D__AXLE_CHECK_BOUNDS__");
  Frontend.KeepLines = Given.CodeGen.LineInfo && generatesCode(Given.Wanted);
  Frontend.WantsList = !Given.KernelList.empty();
  Frontend.OnlyRequested = Given.OnlyRequested;
  Frontend.WantsLaunches = Given.Wanted != Goal::Module && !Given.OnlyRequested;
  Frontend.IsSilenced = [&Given](StringRef Warning) {
    return Given.NoWarnings || Given.Silenced.contains(Warning.str());
  };
  if (Error Missing = Files.includeDirectory().moveInto(Frontend.IncludeDirectory))
    return Missing;
  if (Error Missing = Files.resourceDirectory().moveInto(Frontend.ResourceDirectory))
    return Missing;
  return Frontend;
}

} // namespace

Expected<std::string> fingerprintKernels(const Options &Given, const Installation &Files,
                                         StringRef Source) {
  Expected<FrontendOptions> Frontend = frontendOptions(Given, Files, Source);
  if (!Frontend)
    return Frontend.takeError();
  const std::optional<Preprocessed> Read = preprocess(*Frontend);
  if (!Read)
    return make_error<AlreadyReported>();

  std::string Text;
  raw_string_ostream Out(Text);
  for (const std::string &File : Read->Files) {
    Out << "# 1 \"";
    Out.write_escaped(File) << "\"\n";
  }
  // Those of AXLEC_FLAGS and CXX are on no command line.
  const CodeGenOptions CodeGen = codeGenOptions(Given);
  const auto Sets = map_range(CodeGen.InstructionSets, [](auto Set) { return int(Set); });
  const std::vector<unsigned> Tuned = CodeGen.Tuned.values();
  const std::string Flags = formatv(
      "{0} {1:$[,]} {2}{3}{4}{5}{6} {7} {8:$[,]} {9:$[,]} {10} {11} {12:$[,]} {13:$[,]}",
      AXLE_VERSION, iterator_range(CodeGen.Targets), CodeGen.FastMath, CodeGen.LineInfo,
      CodeGen.EmbedIR, CodeGen.SmallTiles, Given.EmbedCubins, CodeGen.Sabotage,
      iterator_range(Given.ClangFlags), iterator_range(Given.HostFlags),
      expectedToOptional(Files.libdevice()).value_or(""), Read->Hash, Sets, iterator_range(Tuned));
  Out << "#pragma axle kernels " << MD5::hash(arrayRefFromStringRef(Flags)).digest() << '\n';
  return Text;
}

Expected<std::optional<std::string>> compileKernels(const Options &Given, const Installation &Files,
                                                    StringRef Source,
                                                    ArrayRef<std::string> MoreFlags) {
  FrontendOptions Frontend;
  if (Error Missing = frontendOptions(Given, Files, Source).moveInto(Frontend))
    return Missing;
  append_range(Frontend.Flags, MoreFlags);
  CodeGenOptions CodeGen = codeGenOptions(Given);
  if (generatesCode(Given.Wanted))
    if (Error Missing = Files.libdevice().moveInto(CodeGen.LibdevicePath))
      return Missing;
  std::string Ptxas;
  if (Given.EmbedCubins && embedsCode(Given.Wanted))
    if (Error Missing = Files.ptxas().moveInto(Ptxas))
      return Missing;

  std::optional<std::string> Result;
  std::vector<format::Image> Images;
  std::vector<Binding> Bindings;
  Layouts Assumed;
  std::string List;
  const bool Succeeded = runFrontend(Frontend, [&](Unit &Lifted, Reporter &Report) {
    std::string Text;
    raw_string_ostream Out(Text);
    Pipeline Stages(Given, CodeGen, Lifted, Report);
    Stages.run(Out);
    Images = std::move(Stages.Images);
    Bindings = std::move(Lifted.Bindings);
    Assumed = std::move(Lifted.Assumed);
    List = std::move(Lifted.List);
    if (!Report.hasErrors())
      Result = std::move(Text);
    else if (!Given.Simplify)
      errs() << Text; // IR that does not verify is still worth reading
  });
  if (!Succeeded)
    return make_error<AlreadyReported>();
  if (Frontend.WantsList) {
    if (Error Failure = writeOutput(Given.KernelList, List))
      return Failure;
    if (Given.Wanted == Goal::Module && Images.empty())
      return std::nullopt; // it may have templates
  }
  if (!Result || !embedsCode(Given.Wanted))
    return Result;

  if (Given.EmbedCubins)
    if (Error Failure = addCubins(Images, Ptxas))
      return Failure;
  if (Given.Wanted == Goal::Module)
    return moduleOf(Images, Source);
  raw_string_ostream Out(*Result);
  emitBindings(Bindings, Images, Assumed, Out);
  return Result;
}

} // namespace axlec
