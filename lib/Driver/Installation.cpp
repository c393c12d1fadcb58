#include "Installation.h"

#include "Configuration.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace axlec {
namespace {

/// The first candidate that exists, or that holds `Witness` if there is one.
Expected<std::string> firstOf(ArrayRef<std::string> Candidates, StringRef Witness, StringRef What,
                              StringRef Remedy) {
  for (const std::string &Candidate : Candidates)
    if (sys::fs::exists(Candidate + Witness))
      return Candidate;
  return createStringError("cannot find " + What + "; " + Remedy + "\n  tried " +
                           join(Candidates, "\n  tried "));
}

void anchor() {}

} // namespace

Installation::Installation(const char *ProgramName, StringRef CudaPath)
    : Program(sys::fs::getMainExecutable(ProgramName, reinterpret_cast<void *>(&anchor))),
      Prefix(sys::path::parent_path(sys::path::parent_path(Program))), CudaPath(CudaPath) {}

Expected<std::string> Installation::includeDirectory() const {
  return firstOf({Prefix + "/include", AXLE_BUILT_INCLUDE_DIRECTORY}, "/axle/axle.h",
                 "Axle's headers", "install Axle again");
}

Expected<std::string> Installation::runtimeLibrary() const {
  return firstOf({Prefix + "/lib/libaxle.a", Prefix + "/lib64/libaxle.a"}, "", "Axle's runtime",
                 "build or install all of Axle");
}

Expected<std::string> Installation::resourceDirectory() const {
  const std::string Major = std::to_string(LLVM_VERSION_MAJOR);
  return firstOf({Prefix + "/lib/clang/" + Major, AXLE_BUILT_RESOURCE_DIRECTORY},
                 "/include/stddef.h", "Clang's own headers", "install Clang " + Major);
}

Expected<std::string> Installation::libdevice() const {
  const std::string InToolkit = "/nvvm/libdevice/libdevice.10.bc";
  std::vector<std::string> Candidates;
  if (!CudaPath.empty()) {
    Candidates = {CudaPath + InToolkit};
  } else {
    Candidates = {AXLE_BUILT_LIBDEVICE, Prefix + InToolkit};
    for (const char *Variable : {"CUDA_HOME", "CUDA_PATH"})
      if (const char *Root = std::getenv(Variable))
        Candidates.push_back(Root + InToolkit);
    for (const char *Root : {"/usr/local/cuda", "/opt/cuda"})
      Candidates.push_back(Root + InToolkit);
  }
  return firstOf(Candidates, "", "libdevice", "name a CUDA toolkit with --cuda-path=");
}

} // namespace axlec
