// From the bytes of any released format to kernels that can run.
#pragma once

#include "Choice/Chooser.h"

namespace axle::runtime {

/// Both throw `errc::load`, with a text that starts as in "it is truncated".
std::vector<Runnable> readModule(std::string_view Bytes);
Runnable readEmbeddedImage(std::string_view Bytes);

} // namespace axle::runtime
