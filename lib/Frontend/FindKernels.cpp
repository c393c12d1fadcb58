#include "Kernels.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace axlec {
namespace {

bool hasAnnotation(const Decl *D, StringRef Text) {
  return any_of(D->specific_attrs<AnnotateAttr>(),
                [&](const AnnotateAttr *A) { return A->getAnnotation() == Text; });
}

bool isKernel(const FunctionDecl &Function) {
  auto IsMarked = [](const Decl *D) { return hasAnnotation(D, "axle.kernel"); };
  if (any_of(Function.redecls(), IsMarked))
    return true;
  // An explicit specialisation of a kernel template is a kernel without saying so.
  const FunctionTemplateDecl *Template = Function.getPrimaryTemplate();
  return Template && any_of(Template->getTemplatedDecl()->redecls(), IsMarked);
}

/// The function in `decltype(f(...))` or `decltype(&f<...>)`.
FunctionDecl *functionNamedBy(const TypeAliasDecl &Alias) {
  const auto *Type = Alias.getUnderlyingType()->getAs<DecltypeType>();
  Expr *Inside = Type ? Type->getUnderlyingExpr()->IgnoreImplicit() : nullptr;
  if (auto *Call = dyn_cast_if_present<CallExpr>(Inside))
    return Call->getDirectCallee();
  auto *Address = dyn_cast_if_present<UnaryOperator>(Inside);
  return Address
             ? dyn_cast_if_present<FunctionDecl>(Address->getSubExpr()->getReferencedDeclOfCallee())
             : nullptr;
}

class Finder {
public:
  Finder(Sema &S, bool OnlyRequested) : S(S), OnlyRequested(OnlyRequested) {}

  void visit(Decl *D) {
    if (auto *Function = dyn_cast<FunctionDecl>(D)) {
      visitFunction(*Function);
    } else if (auto *Alias = dyn_cast<TypeAliasDecl>(D)) {
      if (hasAnnotation(Alias, "axle.request"))
        if (FunctionDecl *Wanted = functionNamedBy(*Alias); Wanted && isKernel(*Wanted))
          add(*Wanted, Alias->getLocation());
    } else if (auto *Functions = dyn_cast<FunctionTemplateDecl>(D)) {
      noteDeclared(*Functions->getTemplatedDecl());
      if (Functions->isCanonicalDecl())
        for (FunctionDecl *Instance : to_vector(Functions->specializations()))
          visitFunction(*Instance);
    } else if (auto *Classes = dyn_cast<ClassTemplateDecl>(D)) {
      if (Classes->isCanonicalDecl())
        for (ClassTemplateSpecializationDecl *Instance : to_vector(Classes->specializations()))
          visit(Instance);
    } else if (auto *Friend = dyn_cast<FriendDecl>(D)) {
      if (auto *Function = dyn_cast_if_present<FunctionDecl>(Friend->getFriendDecl()))
        visitFunction(*Function);
    } else if (isa<TranslationUnitDecl, NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(D)) {
      auto *Scope = cast<DeclContext>(D);
      if (!Scope->isStdNamespace() && !Scope->isDependentContext())
        for (Decl *Member : Scope->decls())
          visit(Member);
    }
  }

  /// A kernel that is only declared is compiled with the file that defines it.
  void add(FunctionDecl &Function, SourceLocation Request) {
    if (Function.getTemplateSpecializationKind() == TSK_ExplicitInstantiationDeclaration)
      return;
    if (!Function.isDefined() && Function.isImplicitlyInstantiable())
      S.InstantiateFunctionDefinition(Request, &Function, /*Recursive=*/true);
    FunctionDecl *Definition = Function.getDefinition();
    if (Definition && !Definition->isDeleted() && Seen.insert(Definition).second)
      Found.ToCompile.push_back(
          {Definition, Request.isValid() ? Request : Definition->getLocation()});
  }

  FoundKernels take() { return std::move(Found); }

private:
  void noteDeclared(const FunctionDecl &Function) {
    if (Function.isThisDeclarationADefinition() && !Function.getPrimaryTemplate() &&
        isKernel(Function))
      Found.Declared.push_back(&Function);
  }

  void visitFunction(FunctionDecl &Function) {
    noteDeclared(Function);
    if (OnlyRequested || Function.isTemplated() || !isKernel(Function))
      return;
    if (!Function.isTemplateInstantiation())
      add(Function, {});
    else if (Function.getTemplateSpecializationKind() == TSK_ExplicitInstantiationDefinition)
      add(Function, Function.getPointOfInstantiation());
  }

  Sema &S;
  const bool OnlyRequested;
  llvm::DenseSet<const FunctionDecl *> Seen;
  FoundKernels Found;
};

} // namespace

std::optional<OnShards> asOnShards(const FunctionDecl &Function) {
  const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(Function.getParent());
  if (!Class || !isAxleName(*Class, "detail::on_shards"))
    return std::nullopt;
  const ArrayRef<TemplateArgument> Arguments = Class->getTemplateArgs().asArray();
  auto *Inner = cast<FunctionDecl>(Arguments.front().getAsDecl());
  OnShards Result{Inner->isDefined() ? Inner->getDefinition() : Inner, {}};
  for (const TemplateArgument &Flag : Arguments.back().pack_elements())
    Result.AreSplit.push_back(Flag.getAsIntegral().getBoolValue());
  return Result;
}

const FunctionDecl &SourceKernel::written() const {
  const std::optional<OnShards> Wrapped = asOnShards(*Function);
  return Lambda ? *Lambda : Wrapped ? *Wrapped->Inner : *Function;
}

bool isAxleName(const NamedDecl &Decl, StringRef Name) {
  const NamedDecl *Part = &Decl;
  while (Part && Part->getIdentifier()) {
    if (Name.empty())
      return Part->getName() == "axle" && Part->getDeclContext()->isTranslationUnit();
    if (!Name.consume_back(Part->getName()) || !(Name.empty() || Name.consume_back("::")))
      return false;
    Part = dyn_cast<NamespaceDecl>(Part->getDeclContext());
  }
  return false;
}

static bool derivesFromAxles(const CXXRecordDecl *Record, StringRef Name) {
  if (!Record || !Record->hasDefinition())
    return false;
  return isAxleName(*Record, Name) || any_of(Record->bases(), [&](const CXXBaseSpecifier &Base) {
           return derivesFromAxles(Base.getType()->getAsCXXRecordDecl(), Name);
         });
}

bool isKernelArray(const CXXRecordDecl *Record) {
  return derivesFromAxles(Record, "detail::adl::kernel_array");
}

bool isHostArray(const CXXRecordDecl *Record) {
  return derivesFromAxles(Record, "detail::adl::host_array");
}

FoundKernels findKernels(Sema &S, ArrayRef<Launch> Launches, bool OnlyRequested, Reporter &Report) {
  Finder Kernels(S, OnlyRequested);
  Kernels.visit(S.Context.getTranslationUnitDecl());
  for (const Launch &L : OnlyRequested ? ArrayRef<Launch>() : Launches) {
    ValueDecl *Target =
        L.Target.getKind() == TemplateArgument::Declaration ? L.Target.getAsDecl() : nullptr;
    auto *Function = dyn_cast_if_present<FunctionDecl>(Target);
    const std::optional<OnShards> Wrapped = Function ? asOnShards(*Function) : std::nullopt;
    const FunctionDecl *Written = Wrapped ? Wrapped->Inner : Function;
    if (Written && isKernel(*Written))
      Kernels.add(*Function, L.Where);
    else
      Report.error(Refusal::NotAKernel, L.Where,
                   {Written ? displayName(*Written)
                            : displayName(L.Target.getNonTypeTemplateArgumentType(), S.Context)});
  }
  return Kernels.take();
}

} // namespace axlec
