#include "Loader.h"

#include <charconv>

namespace axle::runtime {
namespace {

constexpr std::size_t LogBytes = 16384;

/// The number after the first \p Directive that starts a line of PTX, with what follows it.
std::pair<int, std::string_view> numberAfter(std::string_view Ptx, const std::string &Directive) {
  std::size_t At = Ptx.starts_with(Directive) ? 0 : Ptx.find("\n" + Directive);
  if (At != std::string_view::npos)
    At = Ptx.find_first_of("0123456789", At);
  if (At == std::string_view::npos)
    return {};
  int Number = 0;
  const char *End = Ptx.data() + Ptx.size();
  return {Number, {std::from_chars(Ptx.data() + At, End, Number).ptr, End}};
}

/// The first CUDA that knows a version of PTX, as in 11080 for 7.8.
int cudaForPtx(int Major, int Minor) {
  if (Major < 7)
    return Minor < 3 ? 9000 + 10 * Minor : 10000 + 10 * (Minor - 3);
  const bool SkipsOne = Major == 8 && Minor >= 6; // CUDA 12.6 brought no new PTX
  return 1000 * (Major + 4) + 10 * (Minor + SkipsOne);
}

std::string explainVersions(std::string_view Ptx, int DriverVersion, const std::string &Remedy) {
  const auto [Major, Rest] = numberAfter(Ptx, ".version");
  const int Minor = numberAfter(Rest, ".").first;
  std::string Text = "; the driver supports " + nameOfCuda(DriverVersion);
  if (Major > 0)
    Text += ", but PTX " + std::to_string(Major) + "." + std::to_string(Minor) + " needs " +
            nameOfCuda(cudaForPtx(Major, Minor));
  return Text + "; update the driver" + (Remedy.empty() ? "" : ", or " + Remedy);
}

} // namespace

unsigned Loader::resetOptions() {
  Log.assign(LogBytes, '\0');
  Values[0] = Log.data();
  Values[1] = reinterpret_cast<void *>(LogBytes - 1);
  Values[2] = reinterpret_cast<void *>(1);
  return KeepsLines ? 3 : 2;
}

bool Loader::succeeds(CUresult Outcome, const char *Name) {
  Result = Outcome;
  Call = Name;
  return Result == CUDA_SUCCESS;
}

CUmodule Loader::loadBytes(const void *Image) {
  CUmodule Module = nullptr;
  const unsigned Count = resetOptions();
  const CUresult Outcome = Gpu.Api.cuModuleLoadDataEx(&Module, Image, Count, Options, Values);
  return succeeds(Outcome, "cuModuleLoadDataEx") ? Module : nullptr;
}

CUmodule Loader::load(const std::string &Image) { return loadBytes(Image.c_str()); }

CUmodule Loader::link(const std::string &Image, CUjitInputType Kind,
                      const std::string &LibraryPath) {
  const CudaApi &Api = Gpu.Api;
  CUlinkState State = nullptr;
  const unsigned Count = resetOptions();
  if (!succeeds(Api.cuLinkCreate_v2(Count, Options, Values, &State), "cuLinkCreate"))
    return nullptr;

  const std::size_t Bytes = Image.size() + (Kind == CU_JIT_INPUT_PTX); // with its NUL
  void *Linked = nullptr;
  std::size_t LinkedBytes = 0;
  const bool IsLinked =
      succeeds(Api.cuLinkAddData_v2(State, Kind, const_cast<char *>(Image.c_str()), Bytes, "module",
                                    0, nullptr, nullptr),
               "cuLinkAddData") &&
      (LibraryPath.empty() ||
       succeeds(Api.cuLinkAddFile_v2(State, CU_JIT_INPUT_LIBRARY, LibraryPath.c_str(), 0, nullptr,
                                     nullptr),
                "cuLinkAddFile")) &&
      succeeds(Api.cuLinkComplete(State, &Linked, &LinkedBytes), "cuLinkComplete");
  CUmodule Module = IsLinked ? loadBytes(Linked) : nullptr;
  Api.cuLinkDestroy(State); // which owns the linked image
  return Module;
}

error Loader::failure(const std::string &What, std::string_view Image,
                      const std::string &Remedy) const {
  std::string Text = What + ": " + Gpu.Api.explain(Result, Call);
  const std::uint32_t Target = numberAfter(Image, ".target").first;
  if (Result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
    Text += explainVersions(Image, Gpu.DriverVersion, Remedy);
  else if (Result == CUDA_ERROR_JIT_COMPILER_NOT_FOUND ||
           Result == CUDA_ERROR_JIT_COMPILATION_DISABLED)
    Text += "; machine code needs no JIT, so compile with --cubin --arch=" + nameOfArch(Gpu.Arch);
  else if (Result == CUDA_ERROR_NO_BINARY_FOR_GPU || Target > Gpu.Arch)
    Text += "; " + (Target > Gpu.Arch ? "the code is for " + nameOfArch(Target) + ", but " : "") +
            "this GPU is " + nameOfArch(Gpu.Arch) + "; compile with --arch=" + nameOfArch(Gpu.Arch);
  if (Log.front() != '\0')
    Text.append("\n").append(Log, 0, Log.find('\0'));
  return {Result == CUDA_ERROR_OUT_OF_MEMORY ? errc::out_of_memory : errc::load, Text};
}

} // namespace axle::runtime
