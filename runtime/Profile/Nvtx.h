// Shows launches as ranges in NVIDIA's profilers.
#pragma once

#include "Errors/Origin.h"

namespace axle::runtime {

/// What an attached tool offers. Both are null if there is none.
struct NvtxTool {
  int (*Push)(const char *) = nullptr;
  int (*Pop)() = nullptr;
};

NvtxTool attachNvtxTool();

/// A range on the calling thread, named after a kernel.
class NvtxRange {
public:
  explicit NvtxRange(const Origin &Code) {
    static const NvtxTool Tool = attachNvtxTool();
    Pop = Tool.Pop;
    if (Pop)
      Tool.Push(Code.Name.c_str());
  }
  ~NvtxRange() {
    if (Pop)
      Pop();
  }
  NvtxRange(const NvtxRange &) = delete;
  NvtxRange &operator=(const NvtxRange &) = delete;

private:
  int (*Pop)();
};

} // namespace axle::runtime
