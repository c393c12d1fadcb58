// Copies with the device at one end or both, for regions of one shape and any strides. All but
// a copy of one run needs a turn on the stream.
#pragma once

#include "Cuda/Stream.h"
#include "Memory/Strides.h"

namespace axle::runtime {

/// Has read \p From when it returns, unless that is pinned memory and \p MayReadLater.
void upload(Stream &Queue, const region &From, const region &To, bool MayReadLater = false);

/// Has written \p To when it returns.
void download(Stream &Queue, const region &From, const region &To);

/// The two may overlap.
void copyOnDevice(Stream &Queue, const region &From, const region &To);

/// Copies from another GPU to that of the stream.
void fetch(Stream &Queue, const Device &Peer, const region &From, const region &To);

/// \p R without its gaps, unless it is smaller as it is, as a sliding window is.
region compactLike(const region &R);

/// Copies \p From to `snapshotBytes` of memory at \p Begin. Returns the elements there, laid out
/// by `compactLike`.
region takeSnapshot(Stream &Queue, const region &From, CUdeviceptr Begin);
std::uint64_t snapshotBytes(const region &From);

} // namespace axle::runtime
