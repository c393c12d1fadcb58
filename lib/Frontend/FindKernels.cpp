#include "Kernels.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace axlec {
namespace {

bool isKernel(const FunctionDecl &Function) {
  auto IsMarked = [](const Decl *D) {
    return any_of(D->specific_attrs<AnnotateAttr>(),
                  [](const AnnotateAttr *A) { return A->getAnnotation() == "axle.kernel"; });
  };
  if (any_of(Function.redecls(), IsMarked))
    return true;
  // An explicit specialisation of a kernel template is a kernel without saying so.
  const FunctionTemplateDecl *Template = Function.getPrimaryTemplate();
  return Template && any_of(Template->getTemplatedDecl()->redecls(), IsMarked);
}

class Finder {
public:
  explicit Finder(Sema &S) : S(S) {}

  void visit(Decl *D) {
    if (auto *Function = dyn_cast<FunctionDecl>(D)) {
      visitFunction(*Function);
    } else if (auto *Functions = dyn_cast<FunctionTemplateDecl>(D)) {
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
      Found.push_back({Definition, Request.isValid() ? Request : Definition->getLocation()});
  }

  std::vector<SourceKernel> take() { return std::move(Found); }

private:
  void visitFunction(FunctionDecl &Function) {
    if (Function.isTemplated() || !isKernel(Function))
      return;
    if (!Function.isTemplateInstantiation())
      add(Function, {});
    else if (Function.getTemplateSpecializationKind() == TSK_ExplicitInstantiationDefinition)
      add(Function, Function.getPointOfInstantiation());
  }

  Sema &S;
  llvm::DenseSet<const FunctionDecl *> Seen;
  std::vector<SourceKernel> Found;
};

} // namespace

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

std::vector<SourceKernel> findKernels(Sema &S, ArrayRef<Launch> Launches, Reporter &Report) {
  Finder Kernels(S);
  Kernels.visit(S.Context.getTranslationUnitDecl());
  for (const Launch &L : Launches) {
    ValueDecl *Target =
        L.Target.getKind() == TemplateArgument::Declaration ? L.Target.getAsDecl() : nullptr;
    auto *Function = dyn_cast_if_present<FunctionDecl>(Target);
    if (Function && isKernel(*Function))
      Kernels.add(*Function, L.Where);
    else
      Report.error(Refusal::NotAKernel, L.Where,
                   {Function ? displayName(*Function)
                             : displayName(L.Target.getNonTypeTemplateArgumentType(), S.Context)});
  }
  return Kernels.take();
}

} // namespace axlec
