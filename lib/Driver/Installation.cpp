#include "Installation.h"

#include "Configuration.h"

#include "clang/Basic/Version.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>

using namespace llvm;

namespace axlec {
namespace {

/// The first candidate that exists, or that holds `Witness` if there is one.
Expected<std::string> firstOf(ArrayRef<std::string> Candidates, StringRef Witness, StringRef What,
                              const Twine &Remedy) {
  for (const std::string &Candidate : Candidates)
    if (sys::fs::exists(Candidate + Witness))
      return Candidate;
  const SetVector<StringRef> Tried(Candidates.begin(), Candidates.end());
  return createStringError("cannot find " + What + "; " + Remedy + "\n  tried " +
                           join(Tried, "\n  tried "));
}

constexpr StringLiteral CudaRemedy =
    "name a CUDA toolkit with --cuda-path= or CUDA_HOME, or name none and get NVIDIA's wheels:\n"
    "    " AXLE_WHEELS_COMMAND;

std::string relativeTo(StringRef Folder, StringRef Path) {
  SmallString<256> Whole(Folder);
  sys::path::append(Whole, Path);
  sys::path::remove_dots(Whole, /*remove_dot_dot=*/true);
  return std::string(Whole);
}

/// The folder of the libclang-cpp that this process has loaded.
StringRef clangLibraryFolder() {
  Dl_info Library;
  if (!dladdr(reinterpret_cast<void *>(&clang::getClangFullVersion), &Library))
    return {};
  return sys::path::parent_path(Library.dli_fname);
}

/// The toolkit whose ptxas is on the PATH, perhaps through a link.
std::string toolkitOnPath() {
  const ErrorOr<std::string> Ptxas = sys::findProgramByName("ptxas");
  SmallString<256> Real;
  if (!Ptxas || sys::fs::real_path(*Ptxas, Real))
    return {};
  return relativeTo(Real, "../..");
}

std::string wheelsOfUser() {
  SmallString<256> Home;
  return sys::path::home_directory(Home) ? relativeTo(Home, AXLE_WHEELS_FOLDER "/nvidia/cu13") : "";
}

void anchor() {}

} // namespace

Installation::Installation(const char *ProgramName, StringRef CudaPath)
    : Program(sys::fs::getMainExecutable(ProgramName, reinterpret_cast<void *>(&anchor))),
      Prefix(relativeTo(Program, "../..")), Libraries(relativeTo(Program, "../" AXLE_BIN_TO_LIB)),
      CudaPath(CudaPath),
      IsInBuildFolder(sys::fs::equivalent(sys::path::parent_path(Program),
                                          sys::path::parent_path(AXLE_BUILT_PROGRAM))) {}

Expected<std::string> Installation::includeDirectory() const {
  return firstOf(IsInBuildFolder ? AXLE_BUILT_INCLUDE_DIRECTORY : Libraries + "/axle/include",
                 "/axle/axle.h", "Axle's headers",
                 "install Axle again, and move its prefix only as a whole");
}

Expected<std::string> Installation::runtimeLibrary() const {
  return firstOf(IsInBuildFolder ? AXLE_BUILT_RUNTIME : Libraries + "/libaxle.a", "",
                 "Axle's runtime",
                 IsInBuildFolder ? "build the target axle-runtime" : "install Axle again");
}

Expected<std::string> Installation::resourceDirectory() const {
  const std::string Major = std::to_string(LLVM_VERSION_MAJOR);
  const std::string InLib = "/clang/" + Major;
  constexpr bool IsLinkedStatically = AXLE_STATIC_LLVM;
  return firstOf(
      {relativeTo(IsLinkedStatically ? StringRef(Libraries) : clangLibraryFolder(), InLib),
       AXLE_BUILT_RESOURCE_DIRECTORY, "/usr/lib/llvm-" + Major + "/lib" + InLib,
       "/usr/lib" + InLib},
      "/include/stddef.h", "Clang's own headers",
      "install apt's libclang-common-" + Major + "-dev or conda-forge's clang-" + Major);
}

std::vector<std::string> Installation::inToolkits(StringRef File, StringRef Built) const {
  if (!CudaPath.empty())
    return {(CudaPath + File).str()};
  std::vector<std::string> Candidates;
  auto Add = [&](std::initializer_list<StringRef> Roots) {
    for (const StringRef Root : Roots)
      if (!Root.empty())
        Candidates.push_back((Root + File).str());
  };
  Add({std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH"), Prefix});
  if (!Built.ends_with("-NOTFOUND"))
    Candidates.emplace_back(Built);
  Add({wheelsOfUser(), std::getenv("CONDA_PREFIX"), toolkitOnPath(), "/usr/local/cuda", "/opt/cuda",
       "/usr/lib/cuda"});
  return Candidates;
}

Expected<std::string> Installation::libdevice() const {
  return firstOf(inToolkits("/nvvm/libdevice/libdevice.10.bc", AXLE_BUILT_LIBDEVICE), "",
                 "libdevice", CudaRemedy);
}

Expected<std::string> Installation::ptxas() const {
  std::vector<std::string> Candidates = inToolkits("/bin/ptxas", AXLE_BUILT_PTXAS);
  if (const ErrorOr<std::string> OnPath = sys::findProgramByName("ptxas");
      OnPath && CudaPath.empty())
    Candidates.push_back(*OnPath);
  return firstOf(Candidates, "", "ptxas, which --cubin needs", CudaRemedy);
}

} // namespace axlec
