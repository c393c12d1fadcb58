// The errors for the language's rules, worded alike on the CPU and on the GPU.
#pragma once

#include <axle/detail/region.h>
#include <axle/error.h>

#include <span>

namespace axle::runtime {

using Numbers = std::span<const index_t>;

inline Numbers extentsOf(const detail::region &R) {
  return {R.extents, static_cast<std::size_t>(R.rank)};
}

/// As in "[3, 4]".
std::string formatShape(Numbers Extents);

/// \p First and \p Second are shapes or single numbers, as listed beside `detail::fault`.
error makeFault(detail::fault What, Numbers First, Numbers Second, detail::source_line Where = {});

/// Whether the extents multiply to 2^55 or more, from where byte counts could overflow.
bool hasTooManyElements(Numbers Extents);

} // namespace axle::runtime
