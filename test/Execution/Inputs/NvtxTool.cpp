// A profiler as NVIDIA's header defines one, which prints the ranges that it is told of.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdio>

namespace {

int push(const char *name) { return std::printf("<%s", name); }
int pop() { return std::printf(">"); }

} // namespace

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto *callbacks =
      static_cast<const NvtxExportTableCallbacks *>(get_table(NVTX_ETID_CALLBACKS));
  const auto *version =
      static_cast<const NvtxExportTableVersionInfo *>(get_table(NVTX_ETID_VERSIONINFO));
  if (callbacks->struct_size != sizeof *callbacks || version->struct_size != sizeof *version ||
      version->version != NVTX_VERSION)
    return 0;
  version->SetInjectionNvtxVersion(NVTX_VERSION);

  // A tool may fill in every entry of every module.
  const unsigned sizes[] = {0,
                            NVTX_CBID_CORE_SIZE,
                            NVTX_CBID_CUDA_SIZE,
                            NVTX_CBID_OPENCL_SIZE,
                            NVTX_CBID_CUDART_SIZE,
                            NVTX_CBID_CORE2_SIZE,
                            NVTX_CBID_SYNC_SIZE};
  NvtxFunctionTable table = nullptr;
  for (int module = NVTX_CB_MODULE_SYNC; module >= NVTX_CB_MODULE_CORE; --module) {
    unsigned size = 0;
    if (!callbacks->GetModuleFunctionTable(NvtxCallbackModule(module), &table, &size) ||
        size != sizes[module])
      return 0;
    for (unsigned id = 1; id < size; ++id)
      *table[id] = nullptr;
  }
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
