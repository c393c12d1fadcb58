#include "Driver/Driver.h"

#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"

int main(int Count, const char **Arguments) {
  llvm::setBugReportMsg("axlec crashed. This is a bug in the compiler; please report it with the "
                        "source file and what follows.\n");
  const llvm::InitLLVM Init(Count, Arguments);
  return axlec::runDriver({Arguments, Arguments + Count});
}
