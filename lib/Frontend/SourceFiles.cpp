#include "SourceFiles.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/FileSystem.h"

using namespace clang;

namespace axlec {

SourceFiles::SourceFiles(CompilerInstance &Compiler, StringRef IncludeDirectory)
    : Compiler(Compiler) {
  if (llvm::sys::fs::real_path(IncludeDirectory + "/axle", AxleDirectory))
    AxleDirectory = (IncludeDirectory + "/axle").str();
  AxleDirectory += '/';
}

Owner SourceFiles::ownerOf(SourceLocation At) const {
  if (At.isInvalid())
    return Owner::System;
  const SourceManager &Sources = Compiler.getSourceManager();
  At = Sources.getExpansionLoc(At);
  const OptionalFileEntryRef File = Sources.getFileEntryRefForID(Sources.getFileID(At));
  if (File && Sources.getFileManager().getCanonicalName(*File).starts_with(AxleDirectory))
    return Owner::Axle;
  return Sources.isInSystemHeader(At) ? Owner::System : Owner::User;
}

Owner SourceFiles::ownerOf(StringRef FileName) {
  const auto [Known, IsNew] = OwnerByName.try_emplace(FileName, Owner::User);
  if (!IsNew)
    return Known->second;
  const SourceManager &Sources = Compiler.getSourceManager();
  if (const OptionalFileEntryRef File = Sources.getFileManager().getOptionalFileRef(FileName))
    if (const FileID Id = Sources.translateFile(*File); Id.isValid())
      Known->second = ownerOf(Sources.getLocForStartOfFile(Id));
  return Known->second;
}

Origin SourceFiles::originOf(SourceLocation At) const {
  Origin Result;
  auto Reaches = [&](SourceLocation Place) {
    const Owner Whose = ownerOf(Place);
    Result.IsThroughAxle |= Whose == Owner::Axle;
    if (Whose == Owner::User)
      Result.Place = Place;
    return Whose == Owner::User;
  };
  if (Reaches(At) || !Compiler.hasSema())
    return Result;
  for (const auto &Frame : reverse(Compiler.getSema().CodeSynthesisContexts)) {
    if (Reaches(Frame.PointOfInstantiation))
      break;
    if (const Origin Request = Requests.lookup(Frame.Entity); Request.Place.isValid())
      return {Request.Place, Result.IsThroughAxle || Request.IsThroughAxle};
  }
  return Result;
}

SourceLocation SourceFiles::callIntoAxle() const {
  if (!Compiler.hasSema())
    return {};
  bool IsInside = false;
  for (const auto &Frame : reverse(Compiler.getSema().CodeSynthesisContexts)) {
    const Owner Whose = ownerOf(Frame.PointOfInstantiation);
    if (IsInside && Whose == Owner::User)
      return Frame.PointOfInstantiation;
    IsInside |= Whose == Owner::Axle;
  }
  return {};
}

SmallVector<const FunctionDecl *> SourceFiles::functionsInProgress() const {
  SmallVector<const FunctionDecl *> Functions;
  if (Compiler.hasSema())
    for (const auto &Frame : reverse(Compiler.getSema().CodeSynthesisContexts))
      if (const auto *Function = dyn_cast_if_present<FunctionDecl>(Frame.Entity))
        Functions.push_back(Function);
  return Functions;
}

void SourceFiles::rememberRequest(const FunctionDecl &Deferred) {
  Requests.try_emplace(&Deferred, originOf(Deferred.getPointOfInstantiation()));
}

} // namespace axlec
