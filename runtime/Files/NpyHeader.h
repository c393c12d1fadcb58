// What comes before the elements of a .npy file, in format versions 1 to 3.
#pragma once

#include "File.h"

#include <axle/detail/signature.h>

#include <vector>

namespace axle::runtime {

struct NpyHeader {
  detail::type_tag Type; // `other` for plain bytes
  bool IsBigEndian = false, IsFortranOrder = false;
  std::vector<index_t> Shape{};
};

/// Throws `errc::load` unless it is well formed, and the rest of the file holds its elements.
NpyHeader readNpyHeader(InputFile &File);

/// For little-endian elements in row-major order. NumPy has no bfloat16, which becomes plain bytes.
std::string encodeNpyHeader(detail::type_tag Type, std::span<const index_t> Shape);

/// As in "float32".
std::string numPyName(detail::type_tag Type);

} // namespace axle::runtime
