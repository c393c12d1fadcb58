// The file that `axlec --emit=module` writes and `axle::module` loads: the images of one source.
#pragma once

#include "Image.h"

#include <span>

namespace axle::format {

/// The kernel's name and parameters, as in "scale<float>(float, inout<float, 1>)". Overloads share
/// an `Image::Name`, but no two kernels of a module share a signature.
std::string signatureOf(const Image &Kernel);

/// The first kernel whose signature an earlier one has, or null.
const Image *findDuplicate(std::span<const Image> Kernels);

/// Whether the bytes start as a module does, even one that is cut short or has another version.
bool looksLikeModule(std::string_view Bytes);

/// "AXLM", `Version` in 4 bytes, the file's length in 8, the images, and a checksum in 8.
std::string encodeModule(const std::vector<Image> &Kernels);

/// On failure, says in `Problem` what is wrong with the bytes, as in "it is truncated: ...".
std::optional<std::vector<Image>> decodeModule(std::string_view Bytes, std::string &Problem);

} // namespace axle::format
