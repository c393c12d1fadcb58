// The library functions that kernels reach on the host.

#pragma once

#include <string_view>

namespace axle::sim {

/// The stand-in for a `__nv_` function of libdevice, or null.
void *findLibdeviceTwin(std::string_view Name);

/// A function that the host's code generator calls on its own, like memcpy or a conversion.
void *findCodegenHelper(std::string_view Name);

} // namespace axle::sim
