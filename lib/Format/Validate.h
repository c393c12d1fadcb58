// What the runtime may assume of a decoded image.
#pragma once

#include "Image.h"

namespace axle::format {

/// Names the first index or enumerator that is out of range, or returns null.
const char *findDefect(const Image &Kernel);

} // namespace axle::format
