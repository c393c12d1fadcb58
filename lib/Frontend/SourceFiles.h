// Tells the user's code from Axle's headers and the system's.
#pragma once

#include "clang/Basic/SourceLocation.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringMap.h"

namespace clang {
class CompilerInstance;
class Decl;
class FunctionDecl;
} // namespace clang

namespace axlec {

enum class Owner : uint8_t { User, Axle, System };

struct Origin {
  /// The innermost place in the user's code, if there is one.
  clang::SourceLocation Place;
  /// Whether the way from there leads through Axle's headers.
  bool IsThroughAxle = false;
};

class SourceFiles {
public:
  SourceFiles(clang::CompilerInstance &Compiler, llvm::StringRef IncludeDirectory);

  /// A macro's expansion belongs to whoever wrote the call. No place at all counts as the system's.
  Owner ownerOf(clang::SourceLocation At) const;
  Owner ownerOf(llvm::StringRef FileName);

  /// Follows the template instantiations now in progress from `At` out to the user's code.
  Origin originOf(clang::SourceLocation At) const;

  /// The user's call into Axle that led to the instantiation now in progress, if one did.
  clang::SourceLocation callIntoAxle() const;

  /// The functions that are being instantiated, innermost first.
  llvm::SmallVector<const clang::FunctionDecl *> functionsInProgress() const;

  /// Sema puts off most instantiations to the end of the file, and by then has forgotten why.
  void rememberRequest(const clang::FunctionDecl &Deferred);

private:
  clang::CompilerInstance &Compiler;
  llvm::SmallString<128> AxleDirectory;
  llvm::StringMap<Owner> OwnerByName;
  llvm::DenseMap<const clang::Decl *, Origin> Requests;
};

} // namespace axlec
