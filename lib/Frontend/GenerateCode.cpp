#include "Kernels.h"

#include "clang/AST/DeclFriend.h"
#include "clang/AST/GlobalDecl.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace axlec {
namespace {

template <typename T> T *findMember(const DeclContext *Scope, StringRef Name, ASTContext &Context) {
  return Scope ? Scope->lookup(&Context.Idents.get(Name)).find_first<T>() : nullptr;
}

FunctionTemplateDecl *findEntryTemplate(ASTContext &Context) {
  const auto *Axle = findMember<NamespaceDecl>(Context.getTranslationUnitDecl(), "axle", Context);
  const auto *Detail = findMember<NamespaceDecl>(Axle, "detail", Context);
  return findMember<FunctionTemplateDecl>(Detail, "entry", Context);
}

FunctionDecl *instantiateEntry(Sema &S, FunctionTemplateDecl &Template, FunctionDecl &Kernel,
                               SourceLocation At) {
  const TemplateArgument Address(Kernel.getCanonicalDecl(),
                                 S.Context.getPointerType(Kernel.getType()).getCanonicalType());

  FunctionDecl *Entry = S.InstantiateFunctionDeclaration(
      &Template, TemplateArgumentList::CreateCopy(S.Context, Address), At);
  if (Entry)
    S.InstantiateFunctionDefinition(At, Entry, /*Recursive=*/true, /*DefinitionRequired=*/true,
                                    /*AtEndOfTU=*/true);
  return Entry;
}

/// Offers definitions to the generator as if they were inline, which it emits only once they are
/// used. A variable that is mutable or initialised at run time stays a declaration, for the lifter
/// to refuse.
void offer(Decl *D, CodeGenerator &Generator) {
  if (D->isTemplated())
    return;
  if (auto *Function = dyn_cast<FunctionDecl>(D)) {
    if (!Function->doesThisDeclarationHaveABody() || Function->isMain())
      return;
    Function->setImplicitlyInline();
    Generator.HandleTopLevelDecl(DeclGroupRef(D));
  } else if (auto *Variable = dyn_cast<VarDecl>(D)) {
    const QualType Type = Variable->getType();
    if ((Type.isConstant(D->getASTContext()) || Type->isReferenceType()) &&
        Variable->hasConstantInitialization())
      Generator.HandleTopLevelDecl(DeclGroupRef(D));
  } else if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(D)) {
    // The generator finds a function that is defined in its class by itself.
    for (Decl *Member : cast<DeclContext>(D)->decls())
      if (!isa<CXXRecordDecl>(D) || !isa<FunctionDecl>(Member))
        offer(Member, Generator);
  }
}

void removeHostBookkeeping(llvm::Module &Code) {
  for (const StringRef Name : {"llvm.global.annotations", "llvm.global_ctors", "llvm.global_dtors",
                               "llvm.used", "llvm.compiler.used"})
    if (llvm::GlobalVariable *List = Code.getNamedGlobal(Name))
      List->eraseFromParent();
}

} // namespace

std::optional<GeneratedCode> generateCode(CompilerInstance &Compiler,
                                          ArrayRef<SourceKernel> Kernels,
                                          const std::vector<Decl *> &Decls,
                                          llvm::LLVMContext &Context, Reporter &Report) {
  Sema &S = Compiler.getSema();
  FunctionTemplateDecl *Template = findEntryTemplate(S.Context);
  if (!Template) {
    Report.error(Refusal::MissingHeader, Kernels.front().Function->getLocation());
    return std::nullopt;
  }
  SmallVector<FunctionDecl *> Entries;
  for (const SourceKernel &K : Kernels)
    Entries.push_back(instantiateEntry(S, *Template, *K.Function, K.written().getLocation()));
  S.PerformPendingInstantiations();
  if (Report.hasErrors())
    return std::nullopt;

  const std::unique_ptr<CodeGenerator> Generator = CreateLLVMCodeGen(Compiler, "kernels", Context);
  Generator->Initialize(S.Context);
  for (Decl *D : Decls)
    offer(D, *Generator);
  SmallVector<std::string> Names;
  for (const FunctionDecl *Entry : Entries)
    Names.emplace_back(Generator->GetAddrOfGlobal(Entry, /*isForDefinition=*/false)->getName());
  Generator->HandleTranslationUnit(S.Context);
  if (Report.hasErrors())
    return std::nullopt;

  GeneratedCode Result{Generator->ReleaseModule(), {}, {}};
  removeHostBookkeeping(*Result.Code);
  for (llvm::GlobalVariable &Global : Result.Code->globals())
    if (Global.isDeclaration())
      if (const auto *Variable =
              dyn_cast_if_present<VarDecl>(Generator->GetDeclForMangledName(Global.getName())))
        Global.setConstant(Global.isConstant() && !Variable->getDefinition());
  for (llvm::Function &Function : *Result.Code)
    if (const auto *Source =
            dyn_cast_if_present<FunctionDecl>(Generator->GetDeclForMangledName(Function.getName())))
      Result.Functions.push_back({Source, &Function});
  for (const std::string &Name : Names) {
    llvm::Function *Entry = Result.Code->getFunction(Name);
    Entry->setComdat(nullptr);
    Entry->setLinkage(llvm::GlobalValue::ExternalLinkage);
    Result.Entries.push_back(Entry);
  }
  return Result;
}

} // namespace axlec
