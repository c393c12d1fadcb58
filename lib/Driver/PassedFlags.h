// The flags of C++ compilers, which axlec only passes on.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace axlec {

/// Who gets a flag.
enum class Route : uint8_t {
  Parsers,  // Clang, and the host compiler when it compiles
  Everyone, // those, and the link
  Clang,
  Host,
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

} // namespace axlec
