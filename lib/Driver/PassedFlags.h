// The flags of C++ compilers, which axlec only passes on.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace axlec {

/// Who gets a flag.
enum class Route : uint8_t {
  Parsers,  // Clang, and the host compiler when it compiles
  Everyone, // those, and the link
  Clang,
  Host,
  HostParser, // the host compiler, when it compiles
  Linker,
};

enum class Form : uint8_t { Exact, Prefix, WithValue };

struct PassedFlag {
  llvm::StringRef Spelling;
  Form Takes;
  Route To;
};

/// Nothing if axlec does not know the flag.
std::optional<PassedFlag> findPassedFlag(llvm::StringRef Argument);

/// Those among the words of `-Wp,` and `-Xpreprocessor` that Clang needs too, as it takes them.
std::vector<std::string> sharedPreprocessorFlags(llvm::ArrayRef<std::string> Words);

/// Refuses a flag that would give the source a meaning that its kernels cannot share.
llvm::Error checkHostFlags(llvm::ArrayRef<std::string> Flags);

} // namespace axlec
