// Takes the kernels of one source file through the compiler's stages.
#pragma once

#include "Installation.h"
#include "Options.h"

namespace axlec {

/// A failure that a compiler has already explained.
class AlreadyReported : public llvm::ErrorInfo<AlreadyReported> {
public:
  static char ID;
  void log(llvm::raw_ostream &) const override {}
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }
};

/// The text of the stage that `Given` asks for. For C++, an object or a program, that is what
/// follows the source, and is empty without kernels. There is none if `-verify` expected errors.
llvm::Expected<std::optional<std::string>> compileKernels(const Options &Given,
                                                          const Installation &Files,
                                                          llvm::StringRef Source,
                                                          llvm::ArrayRef<std::string> MoreFlags);

/// Lines to follow the host compiler's preprocessed text, which change whenever the kernels' code
/// may: they name the files that Clang reads, and hash its tokens and axlec's own flags.
llvm::Expected<std::string> fingerprintKernels(const Options &Given, const Installation &Files,
                                               llvm::StringRef Source);

} // namespace axlec
