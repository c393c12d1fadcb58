// The frontend's steps, in their order. Each has a file of its name.
#pragma once

#include "Frontend.h"
#include "SourceFiles.h"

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
  /// If the function only calls a lambda: that, and its launches.
  const clang::FunctionDecl *Lambda = nullptr;
  std::vector<LambdaSite> Sites{};

  /// What the user takes for the kernel.
  const clang::FunctionDecl &written() const;
};

/// A launch on sharded arrays goes through a function that only calls the kernel.
struct OnShards {
  clang::FunctionDecl *Inner;
  llvm::SmallVector<bool> AreSplit; // by parameter
};

std::optional<OnShards> asOnShards(const clang::FunctionDecl &Function);

/// Whether this is `axle::Name`, where the name may have namespaces of its own.
bool isAxleName(const clang::NamedDecl &Decl, llvm::StringRef Name);

/// Whether this is an `in`, `out`, `inout` or `expr`, or derives from one. It may be null.
bool isKernelArray(const clang::CXXRecordDecl *Record);

/// Whether this is an `array`, a `view` or a `host_view`. It may be null.
bool isHostArray(const clang::CXXRecordDecl *Record);

/// Both in a repeatable order.
struct FoundKernels {
  /// Those that this file defines and must compile.
  std::vector<SourceKernel> ToCompile;
  /// The functions and templates as they are written, without instances.
  std::vector<const clang::FunctionDecl *> Declared;
};

FoundKernels findKernels(clang::Sema &S, llvm::ArrayRef<Launch> Launches, bool OnlyRequested,
                         Reporter &Report);

/// Adds the lambdas that are launched, and refuses those that a launch could not find for certain.
void findLambdas(clang::Sema &S, const SourceFiles &Files, std::vector<SourceKernel> &Kernels,
                 Reporter &Report);

/// As JSON, together with the files that were included.
std::string listKernels(clang::Sema &S, llvm::ArrayRef<const clang::FunctionDecl *> Declared);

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

/// A template's argument in the same way. If it has none, \p Obstacle says why.
std::string spellArgument(const clang::TemplateArgument &Argument, const clang::ASTContext &Context,
                          std::string &Obstacle);

/// A class's name in the same way, if it has one.
std::optional<std::string> spellClass(const clang::CXXRecordDecl &Class);

/// Adds what the host compiler must confirm about the types in a kernel's signature. `Address` is
/// the kernel's, and `Seen` holds the classes that have been dealt with.
void assumeLayouts(clang::Sema &S, const clang::FunctionDecl &Kernel, llvm::StringRef Address,
                   llvm::DenseSet<const clang::Decl *> &Seen, Layouts &Assumed);

/// A type, or a kernel's name, as messages show it.
std::string displayName(clang::QualType Type, const clang::ASTContext &Context);
std::string displayName(const clang::NamedDecl &Decl);

struct GeneratedFunction {
  const clang::FunctionDecl *Source;
  llvm::Function *Code;
};

struct GeneratedCode {
  std::unique_ptr<llvm::Module> Code;
  /// One for each kernel.
  std::vector<llvm::Function *> Entries;
  /// All that the kernels reach, with or without a definition.
  std::vector<GeneratedFunction> Functions;
};

/// Instantiates `entry` for each kernel, and generates the code that those reach and no other.
/// `Decls` is everything that Sema has handed to the consumer, and grows during the call.
std::optional<GeneratedCode> generateCode(clang::CompilerInstance &Compiler,
                                          llvm::ArrayRef<SourceKernel> Kernels,
                                          const std::vector<clang::Decl *> &Decls,
                                          llvm::LLVMContext &Context, Reporter &Report);

/// Warns of what is doubtful in the user's functions, and tells the lifter what their IR does not.
SourceFacts inspectFunctions(llvm::ArrayRef<GeneratedFunction> Functions, const SourceFiles &Files,
                             Reporter &Report);

} // namespace axlec
