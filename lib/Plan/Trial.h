// Sizes are written for all arguments, with clamps for short arrays. What they come to for large
// row-major ones shows best by trying some. Code that builds on that has the host check it.
#pragma once

#include "Format/Image.h"
#include "IR/Sizes.h"

namespace axlec {

/// The values of all sizes, also of those that are made later, for one set of arguments.
class Trial {
public:
  Trial(const SizeTable &Sizes, const std::vector<format::Buffer> &Buffers, int64_t Seed);

  int64_t operator[](SizeId Id) const;
  double product(const Shape &Extents) const;

private:
  int64_t strideOf(int64_t Parameter, int64_t Axis) const;
  int64_t evaluate(SizeId Id) const;

  const SizeTable &Sizes;
  const std::vector<format::Buffer> &Buffers;
  const int64_t Seed;
  mutable std::vector<int64_t> Values;
};

/// A number that is the same in both counts as a constant.
struct Trials {
  Trials(const SizeTable &Sizes, const std::vector<format::Buffer> &Buffers)
      : First(Sizes, Buffers, 1), Second(Sizes, Buffers, 5) {}

  const Trial First, Second;
};

} // namespace axlec
