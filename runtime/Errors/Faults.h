// The errors for the language's rules, worded alike on the CPU and on the GPU.
#pragma once

#include "Format/Image.h"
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

inline detail::source_line lineOf(const format::SourceLine &Where) {
  return {Where.File.c_str(), static_cast<int>(Where.Line)};
}

/// The same error, after a few words on what was being done.
inline error within(const std::string &Task, const error &Cause) {
  return {Cause.code(), Task + ": " + Cause.what()};
}

/// Whether the extents multiply to 2^55 or more, from where byte counts could overflow.
bool hasTooManyElements(Numbers Extents);

} // namespace axle::runtime
