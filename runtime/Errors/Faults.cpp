#include "Faults.h"

#include <algorithm>

using axle::detail::fault;

namespace axle::runtime {

std::string formatShape(Numbers Extents) {
  std::string Text = "[";
  for (index_t Extent : Extents) {
    if (Text.size() > 1)
      Text += ", ";
    Text += std::to_string(Extent);
  }
  return Text + "]";
}

/// Whether NumPy would broadcast the two, where one has an extent of 1 and the other has not.
static bool wouldStretch(Numbers First, Numbers Second) {
  for (auto A = First.rbegin(), B = Second.rbegin(); A != First.rend() && B != Second.rend();
       ++A, ++B)
    if (*A != *B && *A != 1 && *B != 1)
      return false;
  return true;
}

error makeFault(fault What, Numbers First, Numbers Second, detail::source_line Where) {
  const std::string A = std::to_string(First.empty() ? 0 : First[0]);
  const std::string B = std::to_string(Second.empty() ? 0 : Second[0]);
  auto Make = [&](errc Code, std::string Text, const char *Hint = "") {
    // The host compiler says ./a.cpp for a file that it includes, where axlec says a.cpp.
    const std::string File = Where.file ? Where.file : "";
    if (!File.empty())
      Text +=
          " at " + File.substr(File.starts_with("./") ? 2 : 0) + ":" + std::to_string(Where.line);
    return error(Code, Text + Hint);
  };

  switch (What) {
  case fault::shape_mismatch:
    return Make(errc::shape,
                "shapes " + formatShape(First) + " and " + formatShape(Second) + " do not match",
                wouldStretch(First, Second)
                    ? "; an extent of 1 repeats only where newaxis or keepdims made it"
                    : "");
  case fault::negative_extent:
    return Make(errc::shape, "extent " + A + " is negative");
  case fault::too_many_elements:
    return Make(errc::shape, "shape " + formatShape(First) + " has too many elements");
  case fault::zero_step:
    return Make(errc::index, "a slice or a range has step 0");
  case fault::view_index:
  case fault::element_index:
    return Make(errc::index, "index " + A + " is out of range for extent " + B);
  case fault::empty_extreme:
    return Make(errc::empty, "an empty array has no minimum or maximum");
  case fault::reshape_size:
    return Make(errc::shape, "cannot reshape " + A + " elements into " + B);
  case fault::output_too_short:
    return Make(errc::index, A + " elements were selected for an output of " + B);
  case fault::requirement:
    return Make(errc::shape, "the arguments do not meet the requirement");
  case fault::inner_mismatch:
    return Make(errc::shape, "cannot multiply rows of " + A + " elements by columns of " + B);
  case fault::carried_shape:
    return Make(errc::shape,
                "an array of shape " + formatShape(First) + " would get shape " +
                    formatShape(Second),
                "; it must keep its extents around a loop, and across a branch on data");
  case fault::empty_edge:
    return Make(errc::shape, "an empty axis has no elements to continue with");
  case fault::window_size:
    return Make(errc::shape, "a window of " + A + " does not fit an extent of " + B);
  case fault::top_count:
    return Make(errc::argument, "cannot take the top " + A + " of " + B + " elements");
  case fault::quantile_range:
    return Make(errc::argument, "a quantile must lie between 0 and 1");
  case fault::empty_range:
    return Make(errc::argument,
                "a range's bounds must be finite, and the upper one above the lower");
  }
  return Make(errc::argument, "an unknown rule was broken");
}

bool hasTooManyElements(Numbers Extents) {
  if (std::ranges::any_of(Extents, [](index_t Extent) { return Extent <= 0; }))
    return false;
  index_t Product = 1;
  for (index_t Extent : Extents)
    if (__builtin_mul_overflow(Product, Extent, &Product))
      return true;
  return Product >= index_t{1} << 55;
}

} // namespace axle::runtime

void axle::detail::raise(fault What, index_t A, index_t B, source_line Where) {
  throw runtime::makeFault(What, {&A, 1}, {&B, 1}, Where);
}
