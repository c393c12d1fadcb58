// NVTX has no library: each user of it offers tables of function pointers, and a tool fills them
// in. That interface is frozen, and speaking it here saves everyone who builds Axle a dependency.

#include "Nvtx.h"
#include "Settings/Settings.h"

#include <cstdlib>
#include <dlfcn.h>

namespace axle::runtime {
namespace {

using ToolFunction = void (*)();

/// The number of ids, with the unused 0, in each of NVTX's modules, of which 0 is unused too.
constexpr unsigned IdsOfModule[] = {0, 16, 9, 15, 7, 16, 7};
constexpr unsigned Modules = std::size(IdsOfModule), MostIds = 16;
constexpr unsigned CoreModule = 1, RangePushId = 9, RangePopId = 11;

ToolFunction ToolFunctions[Modules][MostIds];
ToolFunction *ToolTables[Modules][MostIds + 1];

int getModuleTable(unsigned Module, ToolFunction ***Table, unsigned *Size) {
  if (Module == 0 || Module >= Modules)
    return 0;
  for (unsigned Id = 1; Id < IdsOfModule[Module]; ++Id)
    ToolTables[Module][Id] = &ToolFunctions[Module][Id];
  if (Table)
    *Table = ToolTables[Module];
  if (Size)
    *Size = IdsOfModule[Module];
  return 1;
}

const void *getExportTable(std::uint32_t Id) {
  constexpr std::uint32_t CallbacksId = 1, VersionId = 3;
  static const struct {
    std::size_t Size;
    decltype(&getModuleTable) Get;
  } Callbacks{sizeof Callbacks, getModuleTable};
  static const struct {
    std::size_t Size;
    std::uint32_t Number, Reserved;
    void (*TellOwnVersion)(std::uint32_t);
  } Version{sizeof Version, 3, 0, [](std::uint32_t) {}};
  if (Id == CallbacksId)
    return &Callbacks;
  return Id == VersionId ? &Version : nullptr;
}

} // namespace

NvtxTool attachNvtxTool() {
  const char *Path = setting("NVTX_INJECTION64_PATH");
  void *Library = Path ? dlopen(Path, RTLD_LAZY) : nullptr;
  if (!Library)
    return {};
  const auto Initialise = reinterpret_cast<int (*)(decltype(&getExportTable))>(
      dlsym(Library, "InitializeInjectionNvtx2"));
  const ToolFunction *Core = ToolFunctions[CoreModule];
  if (!Initialise || !Initialise(getExportTable) || !Core[RangePushId] || !Core[RangePopId])
    return {};
  return {reinterpret_cast<decltype(NvtxTool::Push)>(Core[RangePushId]),
          reinterpret_cast<decltype(NvtxTool::Pop)>(Core[RangePopId])};
}

} // namespace axle::runtime
