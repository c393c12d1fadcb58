#include "ForeignFile.h"

#include "Cuda/Loader.h"
#include "Settings/Settings.h"

#include <cstdlib>
#include <cstring>
#include <elf.h>
#include <unistd.h>

namespace axle::runtime {
namespace {

constexpr std::string_view FatbinMagic = "\x50\xed\x55\xba";

void requireRange(std::string_view Bytes, std::uint64_t Offset, std::uint64_t Length) {
  if (Offset > Bytes.size() || Length > Bytes.size() - Offset)
    throw error(errc::load, "it is truncated or corrupt: it refers to more than its " +
                                std::to_string(Bytes.size()) + " bytes");
}

template <typename T> T readAt(std::string_view Bytes, std::uint64_t Offset) {
  requireRange(Bytes, Offset, sizeof(T));
  T Value;
  std::memcpy(&Value, Bytes.data() + Offset, sizeof Value);
  return Value;
}

Elf64_Ehdr checkCubin(std::string_view Bytes) {
  constexpr Elf64_Half CudaMachine = 190;
  const auto Header = readAt<Elf64_Ehdr>(Bytes, 0);
  if (Header.e_machine != CudaMachine || Header.e_ident[EI_CLASS] != ELFCLASS64)
    throw error(errc::load, "it is an object file or a program, but not a cubin");
  requireRange(Bytes, Header.e_phoff, Header.e_phnum * sizeof(Elf64_Phdr));
  requireRange(Bytes, Header.e_shoff, Header.e_shnum * sizeof(Elf64_Shdr));
  for (unsigned I = 0; I < Header.e_shnum; ++I) {
    const auto Section = readAt<Elf64_Shdr>(Bytes, Header.e_shoff + I * sizeof(Elf64_Shdr));
    // Some of NVIDIA's own kinds, such as that for shared memory, have a size but no bytes.
    const bool HasBytes = Section.sh_type != SHT_NOBITS && Section.sh_type < SHT_LOPROC;
    requireRange(Bytes, Section.sh_offset, HasBytes ? Section.sh_size : 0);
  }
  return Header;
}

bool holdsText(std::string_view Bytes, std::string_view Part) {
  return Bytes.find(Part) != std::string_view::npos;
}

std::string findDeviceRuntime() {
  std::vector<std::string> Folders;
  for (const char *Variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char *Root = setting(Variable); Root && Folders.empty())
      Folders = {Root + std::string("/lib64"), Root + std::string("/lib")};
  if (Folders.empty()) {
    if (const char *Conda = setting("CONDA_PREFIX"))
      Folders.push_back(Conda + std::string("/lib"));
    for (const char *Usual :
         {"/usr/local/cuda/lib64", "/opt/cuda/lib64", "/usr/lib/x86_64-linux-gnu"})
      Folders.emplace_back(Usual);
  }

  std::string Tried;
  for (const std::string &Folder : Folders) {
    if (std::string Path = Folder + "/libcudadevrt.a"; access(Path.c_str(), R_OK) == 0)
      return Path;
    Tried += (Tried.empty() ? "" : ", ") + Folder;
  }
  throw error(errc::load, "it launches child kernels, which needs libcudadevrt.a, and that is in "
                          "none of " +
                              Tried + "; set CUDA_HOME to a CUDA toolkit");
}

} // namespace

ForeignFile::ForeignFile(std::string Contents) : Bytes(std::move(Contents)) {
  if (Bytes.starts_with(FatbinMagic)) {
    Kind = CU_JIT_INPUT_FATBINARY;
    requireRange(Bytes, readAt<std::uint16_t>(Bytes, 6), readAt<std::uint64_t>(Bytes, 8));
    return;
  }
  if (Bytes.starts_with(ELFMAG)) {
    Kind = CU_JIT_INPUT_CUBIN;
    IsRelocatable = checkCubin(Bytes).e_type == ET_REL;
  } else if (!holdsText(Bytes.c_str(), ".version") || !holdsText(Bytes.c_str(), ".target")) {
    throw error(errc::load, "it is not an Axle module, PTX, a cubin or a fatbin");
  }
  // The names under which the first and the second kind of dynamic parallelism launch.
  NeedsDeviceRuntime = (Kind == CU_JIT_INPUT_PTX || IsRelocatable) &&
                       (holdsText(Bytes, "cudaLaunchDevice") || holdsText(Bytes, "__cudaCDP2"));
}

CUmodule ForeignFile::load(const Device &Gpu) const {
  const bool IsPtx = Kind == CU_JIT_INPUT_PTX;
  Loader Attempt(Gpu, /*KeepsLines=*/IsPtx && holdsText(Bytes, ".loc\t"));
  const std::string Library = NeedsDeviceRuntime ? findDeviceRuntime() : "";
  const bool Links = NeedsDeviceRuntime || IsRelocatable;
  if (CUmodule Loaded = Links ? Attempt.link(Bytes, Kind, Library) : Attempt.load(Bytes))
    return Loaded;
  throw Attempt.failure(Library.empty() ? "the driver refuses it"
                                        : "cannot link it with " + Library,
                        IsPtx ? std::string_view(Bytes) : "", "use an older CUDA toolkit");
}

} // namespace axle::runtime
