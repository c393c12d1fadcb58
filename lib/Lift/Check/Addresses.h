// Constants, arguments and variables have other addresses on the device than on the host.
#pragma once

#include "Lift/Diagnoser.h"

namespace axlec {

/// Checks that no such address is stored or returned. Within the kernel they may be passed around,
/// and so may pointers that came from the host.
bool checkAddresses(const Kernel &K, const llvm::DataLayout &Layout, Diagnoser &Problems);

} // namespace axlec
