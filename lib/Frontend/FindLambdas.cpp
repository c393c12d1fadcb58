// A launch of a lambda knows its line, its arguments' types and the name of the function around it.
// This finds those of each launch, and makes sure that they lead to one lambda.
#include "Kernels.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace axlec {
namespace {

/// What the function calls in its one `return`.
FunctionDecl *returnedCall(const FunctionDecl &Function) {
  const auto *Body = dyn_cast_if_present<CompoundStmt>(Function.getBody());
  auto *Return = Body && Body->size() == 1 ? dyn_cast<ReturnStmt>(Body->body_front()) : nullptr;
  Expr *Value = Return ? const_cast<Expr *>(Return->getRetValue()) : nullptr;
  auto *Call = Value ? dyn_cast<CallExpr>(Value->IgnoreUnlessSpelledInSource()) : nullptr;
  return Call ? Call->getDirectCallee() : nullptr;
}

template <typename T> T &memberOf(const DeclContext &Class, StringRef Name) {
  return *Class.lookup(&Class.getParentASTContext().Idents.get(Name)).find_first<T>();
}

/// The template arguments that every compiler puts in a function's name, by their parameters'
/// names. Each comes with a declaration of that parameter, for a twin of the template.
class Instance {
public:
  explicit Instance(const FunctionDecl *Function) {
    if (!Function || isLambdaCallOperator(Function) || Function->getParentFunctionOrMethod())
      return;
    const FunctionDecl *Pattern = Function->getTemplateInstantiationPattern();
    if (!Pattern)
      return;
    if (const FunctionTemplateDecl *Template = Pattern->getDescribedFunctionTemplate())
      add(*Function, listsOf(*Template), Function->getTemplateSpecializationArgs()->asArray());
    const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(Function->getParent());
    if (!Class || !isa_and_present<ClassTemplateDecl *>(Class->getInstantiatedFrom()))
      return;
    SmallVector Lists = listsOf(*Class->getSpecializedTemplate());
    if (const unsigned Count = Pattern->getNumTemplateParameterLists())
      Lists.push_back(Pattern->getTemplateParameterList(Count - 1));
    add(*Function, Lists, Class->getTemplateArgs().asArray());
  }

  std::map<std::string, std::pair<std::string, std::string>> ByName;

private:
  static SmallVector<const TemplateParameterList *>
  listsOf(const RedeclarableTemplateDecl &Template) {
    SmallVector<const TemplateParameterList *> Lists;
    for (const RedeclarableTemplateDecl *Each : Template.redecls())
      Lists.push_back(Each->getTemplateParameters());
    return Lists;
  }

  /// Compilers take a parameter's name from different declarations, so all must agree.
  void add(const Decl &Function, ArrayRef<const TemplateParameterList *> Lists,
           ArrayRef<TemplateArgument> Arguments) {
    for (const auto [Index, Argument] : enumerate(Arguments)) {
      const NamedDecl &Parameter = *Lists.front()->getParam(Index);
      const std::string Name = Parameter.getNameAsString();
      if (Name.empty() || Parameter.isImplicit() || isa<TemplateTemplateParmDecl>(Parameter) ||
          any_of(Lists, [&](auto *List) { return List->getParam(Index)->getName() != Name; }))
        continue;
      std::string Obstacle, Kind = "class";
      const std::string Value = spellArgument(Argument, Function.getASTContext(), Obstacle);
      if (const auto *Number = dyn_cast<NonTypeTemplateParmDecl>(&Parameter);
          Number && Obstacle.empty()) {
        const QualType Type = Parameter.isTemplateParameterPack()
                                  ? Number->getType()
                                  : Argument.getNonTypeTemplateArgumentType();
        Kind = Number->getType()->getContainedDeducedType() || Type->isDependentType()
                   ? "auto"
                   : spellArgument(Type, Function.getASTContext(), Obstacle);
      }
      Kind += Parameter.isTemplateParameterPack() ? "... " : " ";
      if (Obstacle.empty())
        ByName[Name] = {Kind + Name, Value};
    }
  }
};

struct FoundLaunch {
  FunctionDecl *Kernel;
  SourceLocation Where;
  const FunctionDecl *Caller;
  LambdaSite Site;
};

class LaunchFinder final : public DynamicRecursiveASTVisitor {
public:
  LaunchFinder(const ASTContext &Context, const SourceFiles &Files, Reporter &Report)
      : Context(Context), Files(Files), Report(Report) {
    ShouldVisitTemplateInstantiations = ShouldVisitImplicitCode = true;
  }

  bool TraverseDecl(Decl *D) override {
    if (const auto *Namespace = dyn_cast_if_present<NamespaceDecl>(D);
        Namespace &&
        (Namespace->isStdNamespace() || Files.ownerOf(D->getLocation()) == Owner::Axle))
      return true;
    const bool HoldsCode = isa_and_present<FunctionDecl, FieldDecl, ParmVarDecl>(D);
    const llvm::SaveAndRestore Restore(Around, HoldsCode ? D : Around);
    return DynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool VisitCallExpr(CallExpr *Call) override {
    const FunctionDecl *Callee = Call->getDirectCallee();
    if (!Callee || !Callee->getIdentifier() || Callee->getName() != "launch" ||
        (Around && Around->isTemplated()))
      return true;
    if (const FunctionDecl *Run = returnedCall(*Callee))
      if (const auto *Launcher = dyn_cast<CXXRecordDecl>(Run->getParent());
          Launcher && isAxleName(*Launcher, "detail::lambda_launcher"))
        add(*Call, *Launcher);
    return true;
  }

  std::vector<FoundLaunch> Launches;

private:
  void add(const CallExpr &Call, const CXXRecordDecl &Launcher) {
    if (isa_and_present<FieldDecl, ParmVarDecl>(Around))
      return Report.error(Refusal::LambdaInDefault, Call.getExprLoc());
    std::string Obstacle;
    const std::string Key = spellArgument(
        memberOf<TypeAliasDecl>(Launcher, "key").getUnderlyingType(), Context, Obstacle);
    if (!Obstacle.empty())
      return Report.error(Refusal::Unspellable, Call.getExprLoc(), {Obstacle});

    // Compilers differ on which of a call's lines is its own.
    const SourceManager &Sources = Context.getSourceManager();
    const CharSourceRange Text = Sources.getExpansionRange(Call.getSourceRange());
    const PresumedLoc First = Sources.getPresumedLoc(Text.getBegin()),
                      Last = Sources.getPresumedLoc(Text.getEnd());
    const auto *Kernel = memberOf<VarDecl>(Launcher, "function")
                             .evaluateValue()
                             ->getLValueBase()
                             .get<const ValueDecl *>();
    Launches.push_back({cast<FunctionDecl>(const_cast<ValueDecl *>(Kernel)),
                        Call.getExprLoc(),
                        dyn_cast_if_present<FunctionDecl>(Around),
                        {Key, llvm::sys::path::filename(First.getFilename()).str(), First.getLine(),
                         Last.getLine()}});
  }

  const ASTContext &Context;
  const SourceFiles &Files;
  Reporter &Report;
  const Decl *Around = nullptr;
};

bool lookAlike(const LambdaSite &A, const LambdaSite &B) {
  return A.FirstLine <= B.LastLine && B.FirstLine <= A.LastLine && A.File == B.File &&
         A.Key == B.Key;
}

/// Gives both a template argument in which they differ, if there is one.
bool tellApart(FoundLaunch &A, FoundLaunch &B) {
  const Instance OfA(A.Caller), OfB(B.Caller);
  for (const auto &[Name, Own] : OfA.ByName)
    if (const auto Other = OfB.ByName.find(Name);
        Other != OfB.ByName.end() && Other->second.second != Own.second) {
      A.Site.Instance.insert(Own);
      B.Site.Instance.insert(Other->second);
      return true;
    }
  return false;
}

} // namespace

void findLambdas(Sema &S, const SourceFiles &Files, std::vector<SourceKernel> &Kernels,
                 Reporter &Report) {
  LaunchFinder Finder(S.Context, Files, Report);
  Finder.TraverseDecl(S.Context.getTranslationUnitDecl());
  for (auto [Index, Later] : llvm::enumerate(Finder.Launches))
    for (FoundLaunch &Earlier : MutableArrayRef(Finder.Launches).take_front(Index))
      if (Earlier.Kernel != Later.Kernel && lookAlike(Earlier.Site, Later.Site) &&
          !tellApart(Earlier, Later))
        Report.error(Refusal::AmbiguousLambda, Later.Where);

  for (FoundLaunch &Each : Finder.Launches) {
    FunctionDecl *Function = Each.Kernel->getDefinition();
    auto Known =
        llvm::find_if(Kernels, [&](const SourceKernel &K) { return K.Function == Function; });
    const std::optional<OnShards> Wrapped = asOnShards(*Function);
    if (Known == Kernels.end())
      Known = Kernels.insert(
          Known, {Function, Each.Where, returnedCall(Wrapped ? *Wrapped->Inner : *Function)});
    Known->Sites.push_back(std::move(Each.Site));
  }
}

} // namespace axlec
