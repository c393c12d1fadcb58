#include "Installation.h"

#include "Configuration.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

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

std::vector<std::string> Installation::inToolkits(StringRef File, StringRef Built) const {
  if (!CudaPath.empty())
    return {(CudaPath + File).str()};
  std::vector<std::string> Candidates;
  if (!Built.ends_with("-NOTFOUND"))
    Candidates.emplace_back(Built);
  for (const StringRef Root : std::initializer_list<const char *>{
           Prefix.c_str(), std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"), "/usr/local/cuda",
           "/opt/cuda"})
    if (!Root.empty())
      Candidates.push_back((Root + File).str());
  return Candidates;
}

Expected<std::string> Installation::libdevice() const {
  return firstOf(inToolkits("/nvvm/libdevice/libdevice.10.bc", AXLE_BUILT_LIBDEVICE), "",
                 "libdevice", "name a CUDA toolkit with --cuda-path=");
}

Expected<std::string> Installation::ptxas() const {
  std::vector<std::string> Candidates = inToolkits("/bin/ptxas", AXLE_BUILT_PTXAS);
  if (const ErrorOr<std::string> OnPath = sys::findProgramByName("ptxas");
      OnPath && CudaPath.empty())
    Candidates.push_back(*OnPath);
  return firstOf(Candidates, "", "ptxas, which --cubin needs",
                 "name a CUDA toolkit with --cuda-path=");
}

} // namespace axlec
