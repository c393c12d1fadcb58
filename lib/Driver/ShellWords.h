// Splits an environment variable into arguments.
#pragma once

#include "llvm/Support/Error.h"

namespace axlec {

/// By the quoting rules of a POSIX shell, with nothing expanded. LLVM's tokenizer will not do: it
/// takes backslashes in single quotes for escapes, and accepts a quote that is never closed.
llvm::Expected<std::vector<std::string>> splitShellWords(llvm::StringRef Text);

} // namespace axlec
