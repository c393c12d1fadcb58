// Copies with the device at one end or both, for regions of one shape and any strides.
#pragma once

#include "Stream.h"
#include "Strides.h"

namespace axle::runtime {

/// Has read \p From when it returns, unless that is pinned memory and \p MayReadLater.
void upload(Stream &Queue, const region &From, const region &To, bool MayReadLater = false);

/// Has written \p To when it returns.
void download(Stream &Queue, const region &From, const region &To);

/// The two may overlap.
void copyOnDevice(Stream &Queue, const region &From, const region &To);

/// Copies all bytes from the lowest of \p From to its highest, gaps included, to \p Begin. Returns
/// the elements there.
region cloneRange(Stream &Queue, const region &From, CUdeviceptr Begin);

} // namespace axle::runtime
