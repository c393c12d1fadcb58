// From a file's elements to an array's.
#pragma once

#include <axle/detail/signature.h>

#include <span>

namespace axle::runtime {

using Converter = void (*)(const std::byte *From, std::byte *To, std::size_t Count);

/// Null unless both are numbers, and every value of \p From is one of \p To.
Converter losslessConverter(detail::type_tag From, detail::type_tag To);

/// Of each number, or of each of a complex one's parts.
void reverseBytes(std::span<std::byte> Elements, detail::type_tag Type);

} // namespace axle::runtime
