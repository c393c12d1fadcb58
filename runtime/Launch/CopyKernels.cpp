// Goes through axlec, like a user's file.

#include "CopyKernels.h"

#include <axle/axle.h>

#include <cstdint>

namespace axle::runtime {

struct alignas(MaxWordBytes) WidestWord {
  std::uint64_t Low, High;
};

template <typename Word, int Rank>
AXLE_KERNEL void copyWords(in<Word, Rank> From, out<Word, Rank> To) {
  To = From;
}

template <typename Word> static const detail::image &copyKernelOf(int Rank) {
  return Rank == LowCopyRank ? image_of(detail::kernel<copyWords<Word, LowCopyRank>>{})
                             : image_of(detail::kernel<copyWords<Word, detail::max_rank>>{});
}

const detail::image &copyKernel(int WordBytes, int Rank) {
  switch (WordBytes) {
  case 1:
    return copyKernelOf<std::uint8_t>(Rank);
  case 2:
    return copyKernelOf<std::uint16_t>(Rank);
  case 4:
    return copyKernelOf<std::uint32_t>(Rank);
  case 8:
    return copyKernelOf<std::uint64_t>(Rank);
  default:
    return copyKernelOf<WidestWord>(Rank);
  }
}

} // namespace axle::runtime
