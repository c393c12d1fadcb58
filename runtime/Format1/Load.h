// Reads format 1, and gives its kernels as the rest of the runtime knows them.
#pragma once

#include "Choice/Chooser.h"

namespace axle::format1 {

/// Of what `format::unseal` found in a module. Throws `errc::load`.
std::vector<runtime::Runnable> loadImages(std::string_view Bytes);

/// The format has the 16-bit floats under an internal name in places.
std::string withPublicNames(std::string Text);

/// Whether these are the bytes that a generated source of that release embeds for one kernel.
bool isEmbeddedImage(std::string_view Bytes);
runtime::Runnable loadEmbeddedImage(std::string_view Bytes);

} // namespace axle::format1
