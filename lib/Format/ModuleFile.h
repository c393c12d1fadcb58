// Images as bytes: the file that `axlec --emit=module` writes, and what it embeds for one kernel.
#pragma once

#include "Envelope.h"
#include "Image.h"

#include <span>

namespace axle::format {

/// The kernel's name and parameters, as in "scale<float>(float, inout<float, 1>)". Overloads share
/// an `Image::Name`, but no two kernels of a module share a signature.
std::string signatureOf(const Image &Kernel);

/// The first kernel whose signature an earlier one has, or null.
const Image *findDuplicate(std::span<const Image> Kernels);

std::string encodeModule(const std::vector<Image> &Kernels);
inline std::string encode(const Image &Kernel) { return encodeModule({Kernel}); }

/// Reads what `unseal` found in a module of this version. On failure, says why in `Problem`.
std::optional<std::vector<Image>> decodeImages(std::string_view Bytes, std::string &Problem);

/// Why this runtime cannot use the kernels, or nothing.
std::string findProblem(std::span<const Image> Kernels);

} // namespace axle::format
