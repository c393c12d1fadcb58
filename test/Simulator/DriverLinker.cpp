// The entry points of the linker. It takes one PTX input, and knows only whether the device runtime
// is wanted and given.

#include "Driver.h"

#include <fstream>

using namespace axle::sim;

namespace {

template <typename Body> CUresult callOnLink(const char *Name, CUlinkState Handle, Body Run) {
  return callInContext(Name, [&](Context &) {
    Link *Found = driver().Links.find(Handle);
    return Found ? Run(*Found) : CUDA_ERROR_INVALID_HANDLE;
  });
}

} // namespace

CUresult cuLinkCreate_v2(unsigned OptionCount, CUjit_option *Options, void **Values,
                         CUlinkState *Handle) {
  return callInContext(__func__, [&](Context &) {
    return give(Handle, driver().Links.add({{{Options, OptionCount}, Values}}));
  });
}

CUresult cuLinkAddData_v2(CUlinkState Handle, CUjitInputType Kind, void *Data, size_t Size,
                          const char *, unsigned, CUjit_option *, void **) {
  return callOnLink(__func__, Handle, [&](Link &State) {
    const auto *Text = static_cast<const char *>(Data);
    if (Kind != CU_JIT_INPUT_PTX)
      return CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (!Text || Size == 0 || Text[Size - 1] != '\0' || !State.Ptx.empty())
      return CUDA_ERROR_INVALID_VALUE;
    State.Ptx = Text;
    return CUDA_SUCCESS;
  });
}

CUresult cuLinkAddFile_v2(CUlinkState Handle, CUjitInputType Kind, const char *Path, unsigned,
                          CUjit_option *, void **) {
  return callOnLink(__func__, Handle, [&](Link &State) {
    std::string Magic;
    if (!(std::ifstream(Path) >> Magic))
      return CUDA_ERROR_FILE_NOT_FOUND;
    if (Kind != CU_JIT_INPUT_LIBRARY || Magic != "!<arch>") {
      State.Options.writeErrors(std::string("not a library: ") + Path);
      return CUDA_ERROR_INVALID_IMAGE;
    }
    State.HasLibrary = true;
    return CUDA_SUCCESS;
  });
}

CUresult cuLinkComplete(CUlinkState Handle, void **Image, size_t *Size) {
  return callOnLink(__func__, Handle, [&](Link &State) {
    if (const size_t Use = State.Ptx.find(DeviceRuntimeSymbol); Use != std::string::npos) {
      if (!State.HasLibrary) {
        State.Options.writeErrors("Undefined reference to '" + std::string(DeviceRuntimeSymbol) +
                                  "'");
        return CUDA_ERROR_UNKNOWN;
      }
      State.Ptx.replace(Use, DeviceRuntimeSymbol.size(), "resolved");
    }
    give(Size, State.Ptx.size() + 1);
    return give(Image, State.Ptx.data());
  });
}

CUresult cuLinkDestroy(CUlinkState Handle) {
  return callInitialized(__func__, [&] { return driver().Links.remove(Handle); });
}
