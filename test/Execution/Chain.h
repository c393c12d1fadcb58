// An element of any size, with an operator that notices operands out of order or made up.
#pragma once

#include "Check.h"

#undef NDEBUG
#include <cassert>

/// The map `h -> scale * h + offset` on N - 1 wrapping words. The scale is odd, so that composing
/// never forgets an earlier element.
template <class Word, int N> struct chain {
  Word scale;
  Word offset[N - 1];
  bool operator==(const chain &) const = default;
};

struct compose {
  template <class Word, int N>
  chain<Word, N> operator()(const chain<Word, N> &f, const chain<Word, N> &g) const {
    assert(f.scale % 2 == 1 && g.scale % 2 == 1);
    chain<Word, N> both;
    both.scale = static_cast<Word>(f.scale * g.scale);
    for (int k = 0; k < N - 1; ++k)
      both.offset[k] = static_cast<Word>(f.offset[k] * g.scale + g.offset[k]);
    return both;
  }
};

using chain3 = chain<std::uint8_t, 3>;
using chain8 = chain<std::uint32_t, 2>;
using chain12 = chain<std::uint32_t, 3>;
using chain64 = chain<std::uint64_t, 8>;
using chain256 = chain<std::uint64_t, 32>;

template <class Chain> Chain random_chain(index_t = 0) {
  using Word = decltype(Chain::scale);
  Chain result;
  result.scale = static_cast<Word>(random_bits() | 1);
  for (Word &word : result.offset)
    word = static_cast<Word>(random_bits());
  return result;
}
