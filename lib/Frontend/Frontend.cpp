// Runs Clang on one file, and takes its kernels through the frontend's steps.
#include "ErrorFilter.h"
#include "Kernels.h"

#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MD5.h"

using namespace clang;

namespace axlec {
namespace {

using Continuation = llvm::function_ref<void(Unit &, Reporter &)>;

// clang-format off
/// These come after the user's flags, and so win.
constexpr const char *TracingFlags[] = {
    "-fsyntax-only", "-D__AXLE_TRACE__",
    // The generator then emits lifetimes and inlinable bodies. No pass runs.
    "-O2",
    // The C library keeps its inline functions even if the host's flags leave __OPTIMIZE__ out.
    "-D__USE_EXTERN_INLINES=1",
    "-gline-tables-only", "-gcolumn-info", "-fdebug-compilation-dir=.",
    "-fno-math-errno", "-ffp-contract=on", "-fignore-exceptions", "-fno-strict-aliasing",
    "-fno-stack-protector", "-U_FORTIFY_SOURCE",
    // Warnings are the host compiler's job, and g++ only warns about narrowing.
    "-w", "-Wno-c++11-narrowing",
    // Most errors inside Axle's headers are dropped, but each would count.
    "-ferror-limit=200",
};
// clang-format on

/// A name for PTX, unlike any in `Taken`.
std::string symbolFor(StringRef Name, llvm::StringSet<> &Taken) {
  constexpr size_t MaxLength = 64;
  std::string Stem;
  for (const char C : Name.take_front(MaxLength))
    if (llvm::isAlnum(C))
      Stem += C;
    else if (!Stem.empty() && Stem.back() != '_')
      Stem += '_';
  Stem = StringRef(Stem).rtrim('_').str();
  if (Stem.empty() || llvm::isDigit(Stem.front()))
    Stem = "kernel" + Stem;
  std::string Symbol = Stem;
  for (unsigned Number = 2; !Taken.insert(Symbol).second; ++Number)
    Symbol = Stem + "_" + std::to_string(Number);
  return Symbol;
}

class KernelConsumer final : public ASTConsumer {
public:
  KernelConsumer(CompilerInstance &Compiler, SourceFiles &Files, const FrontendOptions &Options,
                 Continuation Continue)
      : Compiler(Compiler), Files(Files), Options(Options), Continue(Continue),
        Report(Compiler.getDiagnostics(), Options.IsSilenced) {}

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    llvm::append_range(Decls, Group);
    return true;
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) override {
    Decls.push_back(Variable);
  }
  void HandleCXXImplicitFunctionInstantiation(FunctionDecl *Function) override {
    Files.rememberRequest(*Function);
  }

  /// A launch instantiates `kernel<F>`, and only now does Sema know from which line.
  void HandleTagDeclDefinition(TagDecl *Tag) override {
    const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(Tag);
    HasLambdas |= Instance && isAxleName(*Instance, "detail::lambda_launcher");
    if (Instance && isAxleName(*Instance, "detail::kernel"))
      Launches.push_back({Instance->getTemplateArgs()[0],
                          Files.originOf(Instance->getPointOfInstantiation()).Place});
  }

  void HandleTranslationUnit(ASTContext &) override {
    if (Report.hasErrors())
      return;
    auto [Kernels, Declared] =
        findKernels(Compiler.getSema(), std::exchange(Launches, {}), Options.OnlyRequested, Report);
    if (!Options.WantsLaunches)
      std::erase_if(Kernels,
                    [](const SourceKernel &K) { return asOnShards(*K.Function).has_value(); });
    else if (HasLambdas)
      findLambdas(Compiler.getSema(), Files, Kernels, Report);
    llvm::LLVMContext Context;
    Unit Result;
    if (Options.WantsList)
      Result.List = listKernels(Compiler.getSema(), Declared);
    std::vector<Entry> Entries = describe(Kernels, Result);
    if (Report.hasErrors())
      return;
    if (std::optional<Module> Program = lift(Kernels, std::move(Entries), Context)) {
      Result.Program = std::move(*Program);
      Continue(Result, Report);
    }
  }

private:
  std::vector<Entry> describe(ArrayRef<SourceKernel> Kernels, Unit &Result) {
    std::vector<Entry> Entries;
    llvm::StringSet<> Symbols;
    llvm::DenseSet<const Decl *> Classes;
    for (const SourceKernel &K : Kernels) {
      Entry Next;
      Next.Signature.Name = K.Lambda ? "lambda" : displayName(K.written());
      Next.Signature.Symbol = symbolFor(Next.Signature.Name, Symbols);
      const PresumedLoc Place =
          Compiler.getSourceManager().getPresumedLoc(K.written().getLocation());
      Next.Signature.Where = {Place.getFilename(), Place.getLine(), Place.getColumn()};

      std::optional<Signature> Checked = checkSignature(Compiler.getSema(), K, Report);
      if (!Checked)
        continue;
      std::optional<Binding> Bound =
          spellAddress(K, "axle_kernel_" + Next.Signature.Symbol, Report);
      if (!Bound)
        continue;
      Next.Signature.Parameters = std::move(Checked->Parameters);
      if (const std::optional<OnShards> Wrapped = asOnShards(*K.Function))
        for (auto [Parameter, IsSplit] : zip_equal(Next.Signature.Parameters, Wrapped->AreSplit))
          Parameter.IsSplit = IsSplit;
      Bound->Sizes = std::move(Checked->Sizes);
      Bound->Results = std::move(Checked->Results);
      Entries.push_back(std::move(Next));
      assumeLayouts(Compiler.getSema(), *K.Function, Bound->Address, Classes, Result.Assumed);
      Result.Bindings.push_back(std::move(*Bound));
    }
    return Entries;
  }

  std::optional<Module> lift(ArrayRef<SourceKernel> Kernels, std::vector<Entry> Entries,
                             llvm::LLVMContext &Context) {
    if (Kernels.empty()) {
      Module Empty{std::make_unique<llvm::Module>("kernels", Context), {}};
      retargetToDevice(*Empty.Scalars);
      return Empty;
    }
    std::optional<GeneratedCode> Generated =
        generateCode(Compiler, Kernels, Decls, Context, Report);
    if (!Generated)
      return std::nullopt;
    for (auto [Each, Function] : llvm::zip_equal(Entries, Generated->Entries))
      Each.Function = Function;
    SourceFacts Facts = inspectFunctions(Generated->Functions, Files, Report);
    Facts.IsUserFile = [&](StringRef File) { return Files.ownerOf(File) == Owner::User; };
    return liftKernels(
        std::move(Generated->Code), std::move(Entries), Options.KeepLines, Facts,
        [&](const Problem &P) { Report.error(P); }, [&](const Warning &W) { Report.warn(W); });
  }

  CompilerInstance &Compiler;
  SourceFiles &Files;
  const FrontendOptions &Options;
  Continuation Continue;
  Reporter Report;
  std::vector<Decl *> Decls;
  std::vector<Launch> Launches;
  bool HasLambdas = false;
};

class KernelAction final : public ASTFrontendAction {
public:
  KernelAction(SourceFiles &Files, const FrontendOptions &Options, Continuation Continue)
      : Files(Files), Options(Options), Continue(Continue) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    return std::make_unique<KernelConsumer>(Compiler, Files, Options, Continue);
  }

private:
  SourceFiles &Files;
  const FrontendOptions &Options;
  Continuation Continue;
};

class HashAction final : public PreprocessorFrontendAction {
public:
  Preprocessed Result;

private:
  void ExecuteAction() override {
    Preprocessor &PP = getCompilerInstance().getPreprocessor();
    const SourceManager &Sources = PP.getSourceManager();
    PP.IgnorePragmas();
    PP.EnterMainSourceFile();
    llvm::MD5 Hash;
    SmallString<128> Room;
    Token Next{};
    for (PP.Lex(Next); Next.isNot(tok::eof); PP.Lex(Next)) {
      if (Next.isAnnotation())
        continue;
      // Lines end up in the kernels' messages.
      const unsigned Line = Sources.getExpansionLineNumber(Next.getLocation());
      Hash.update(PP.getSpelling(Next, Room));
      Hash.update({reinterpret_cast<const uint8_t *>(&Line), sizeof Line});
    }
    Result.Hash = Hash.final().digest().str();

    const StringRef Resources = getCompilerInstance().getHeaderSearchOpts().ResourceDir;
    for (const auto &[File, Contents] :
         make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
      if (!File.getName().contains("/c++/") && !File.getName().starts_with(Resources))
        Result.Files.emplace(File.getName());
  }
};

std::unique_ptr<CompilerInvocation> createTracingInvocation(const FrontendOptions &Options) {
  // The driver looks for the C++ library around its own path: two folders above the resources.
  const std::string Clang = Options.ResourceDirectory + "/../../../bin/clang++";
  std::vector<const char *> Arguments = {Clang.c_str(), "-resource-dir",
                                         Options.ResourceDirectory.c_str(), "-I",
                                         Options.IncludeDirectory.c_str()};
  // These add to a standard header what the GPU lacks, so only its users pay for parsing that.
  const std::string Wrappers = Options.IncludeDirectory + "/axle/detail/wrappers";
  Arguments.insert(Arguments.end(), {"-I", Wrappers.c_str()});
  for (const std::string &Flag : Options.Flags)
    Arguments.push_back(Flag.c_str());
  llvm::append_range(Arguments, TracingFlags);
  Arguments.insert(Arguments.end(), {"-x", "c++", "--", Options.Source.c_str()});

  DiagnosticOptions Plain;
  CreateInvocationOptions How;
  How.Diags = CompilerInstance::createDiagnostics(*llvm::vfs::getRealFileSystem(), Plain);
  std::unique_ptr<CompilerInvocation> Invocation = createInvocation(Arguments, How);
  return How.Diags->hasErrorOccurred() ? nullptr : std::move(Invocation);
}

} // namespace

bool runFrontend(const FrontendOptions &Options, Continuation Continue) {
  std::shared_ptr<CompilerInvocation> Invocation = createTracingInvocation(Options);
  if (!Invocation)
    return false;
  Invocation->getFrontendOpts().DisableFree = false;
  Invocation->getCodeGenOpts().DisableFree = false;
  Invocation->getCodeGenOpts().DiscardValueNames = true;

  CompilerInstance Compiler(std::move(Invocation));
  Compiler.createVirtualFileSystem();
  Compiler.createDiagnostics();
  SourceFiles Files(Compiler, Options.IncludeDirectory);
  installErrorFilter(Compiler.getDiagnostics(), Files);
  KernelAction Action(Files, Options, Continue);
  return Compiler.ExecuteAction(Action);
}

std::optional<Preprocessed> preprocess(const FrontendOptions &Options) {
  std::shared_ptr<CompilerInvocation> Invocation = createTracingInvocation(Options);
  if (!Invocation)
    return std::nullopt;
  CompilerInstance Compiler(std::move(Invocation));
  Compiler.createVirtualFileSystem();
  Compiler.createDiagnostics();
  HashAction Action;
  if (!Compiler.ExecuteAction(Action))
    return std::nullopt;
  return std::move(Action.Result);
}

} // namespace axlec
