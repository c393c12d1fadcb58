// The kernels that the runtime itself launches.
#pragma once

#include <axle/detail/binding.h>

namespace axle::runtime {

/// Copy kernels move words of any power of two up to this many bytes.
constexpr int MaxWordBytes = 16;
/// They come in this rank, which covers most copies with less index arithmetic, and the highest.
constexpr int LowCopyRank = 2;

/// A kernel with the parameters `in<Word, Rank>` and `out<Word, Rank>`.
const detail::image &copyKernel(int WordBytes, int Rank);

} // namespace axle::runtime
