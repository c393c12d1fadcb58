// Exact tests for shared memory between regions with any strides.
#pragma once

#include "Strides.h"

namespace axle::runtime {

/// Whether some byte belongs to an element of both.
bool overlap(const region &A, const region &B);

/// Whether two indices name the same element.
bool overlapsItself(const region &R);

/// Whether both name the same elements in the same order.
bool areIdentical(const region &A, const region &B);

} // namespace axle::runtime
