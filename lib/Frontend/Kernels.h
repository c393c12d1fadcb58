// The frontend's steps, in their order. Each has a file of its name.
#pragma once

#include "Frontend.h"

#include "clang/AST/DeclTemplate.h"

namespace clang {
class CompilerInstance;
class Sema;
} // namespace clang

namespace axlec {

/// What the user gave to `launch`, and where.
struct Launch {
  clang::TemplateArgument Target;
  clang::SourceLocation Where;
};

struct SourceKernel {
  /// The definition.
  clang::FunctionDecl *Function = nullptr;
  /// For a template, the place that asks for this instance; otherwise the kernel's name.
  clang::SourceLocation Request;
};

/// Whether this is `axle::Name`, where the name may have namespaces of its own.
bool isAxleName(const clang::NamedDecl &Decl, llvm::StringRef Name);

/// Whether this is an `in`, `out`, `inout` or `expr`, or derives from one. It may be null.
bool isKernelArray(const clang::CXXRecordDecl *Record);

/// The kernels that this file defines and must compile, in a repeatable order.
std::vector<SourceKernel> findKernels(clang::Sema &S, llvm::ArrayRef<Launch> Launches,
                                      Reporter &Report);

struct Signature {
  std::vector<format::Parameter> Parameters;
  std::vector<format::ReturnValue> Results;
  /// As in `Binding`.
  std::vector<uint64_t> Sizes;
};

/// Reports the first thing that a launch could not pass in or hand back.
std::optional<Signature> checkSignature(clang::Sema &S, const SourceKernel &K, Reporter &Report);

/// Fills in `Prelude` and `Address`. `Unique` is an identifier that nothing else uses.
std::optional<Binding> spellAddress(const SourceKernel &K, llvm::StringRef Unique,
                                    Reporter &Report);

/// A type, or a kernel's name, as messages show it.
std::string displayName(clang::QualType Type, const clang::ASTContext &Context);
std::string displayName(const clang::NamedDecl &Decl);

struct GeneratedCode {
  std::unique_ptr<llvm::Module> Code;
  /// One for each kernel.
  std::vector<llvm::Function *> Entries;
};

/// Instantiates `entry` for each kernel, and generates the code that those reach and no other.
/// `Decls` is everything that Sema has handed to the consumer, and grows during the call.
std::optional<GeneratedCode> generateCode(clang::CompilerInstance &Compiler,
                                          llvm::ArrayRef<SourceKernel> Kernels,
                                          const std::vector<clang::Decl *> &Decls,
                                          llvm::LLVMContext &Context, Reporter &Report);

} // namespace axlec
