#include "Roster.h"

#include "../kernels/Kernels.h"

#include <dlfcn.h>

roster::roster() {
  for (const auto kernels : {vector_kernels, element_kernels, sorting_kernels, fast_math_kernels})
    add(kernels());
}

void roster::add(const std::vector<contender> &contenders) {
  for (const contender &each : contenders)
    by_operation_.emplace_back(each.operation, entrant{each.name, each.run});
}

void roster::add_driver_copy(const std::optional<gpu> &device) {
  const auto copy = [&device](const operands &o) {
    DRIVER_CALL(*device, cuMemcpyDtoDAsync_v2, reinterpret_cast<CUdeviceptr>(o.out(0)),
                reinterpret_cast<CUdeviceptr>(o.in(0)), o.length * sizeof(float), o.stream);
  };
  by_operation_.emplace_back("copy", entrant{"memcpy", copy});
}

void roster::add_library(const std::string &path) {
  void *library = dlopen(path.c_str(), RTLD_NOW);
  void *entry = library ? dlsym(library, "axle_bench_peers") : nullptr;
  if (!entry)
    throw std::runtime_error(std::string("cannot load the peers: ") + dlerror());
  const peer_library &peers = *reinterpret_cast<const peer_library *(*)()>(entry)();
  library_version_ = peers.version;
  add(peers.contenders);
}

std::vector<entrant> roster::entrants(const row &chosen) const {
  if (!chosen.make)
    return {{"Axle", {}}};
  // The other groups are set against the copy.
  const bool has_peers = chosen.group != "slices" && chosen.group != "elements";
  std::vector<entrant> all;
  for (const auto &[operation, who] : by_operation_)
    if (operation == chosen.operation && (has_peers || who.is_axle()))
      all.push_back(who);
  return all;
}
