// What libstdc++'s <algorithm> finds while axlec traces kernels. Its std::sort recurses, which a
// kernel cannot, so this adds a better match that makes the same partitions in a loop. Equal
// elements thus end up as on the host.
#pragma once
#include <axle/detail/hide_macros.h>
#pragma GCC system_header

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-std-namespace-modification)
namespace std {
template <class _Iterator, class _Compare>
constexpr void __introsort_loop(_Iterator, _Iterator, long, _Compare);
} // namespace std

#include_next <bits/stl_algo.h>

namespace std {
template <class _Iterator, class _Compare>
constexpr void __introsort_loop(_Iterator __first, _Iterator __last, long __depth,
                                _Compare __less) {
  if (__last - __first <= _S_threshold)
    return;
  struct __part {
    long __begin, __end, __depth;
  };
  // The shorter side goes first, so this is enough for 2^32 elements.
  __part __waiting[32];
  int __count = 0;
  __waiting[__count++] = {0, __last - __first, __depth};
  while (__count > 0)
    for (__part __now = __waiting[--__count]; __now.__end - __now.__begin > _S_threshold;) {
      const _Iterator __begin = __first + __now.__begin, __end = __first + __now.__end;
      if (__now.__depth == 0) {
        std::__partial_sort(__begin, __end, __end, __less);
        break;
      }
      const long __cut = std::__unguarded_partition_pivot(__begin, __end, __less) - __first;
      const __part __left{__now.__begin, __cut, __now.__depth - 1};
      const __part __right{__cut, __now.__end, __now.__depth - 1};
      const bool __left_is_shorter = __cut - __now.__begin < __now.__end - __cut;
      __waiting[__count++] = __left_is_shorter ? __right : __left;
      __now = __left_is_shorter ? __left : __right;
    }
}
} // namespace std
// NOLINTEND(bugprone-reserved-identifier,bugprone-std-namespace-modification)

#include <axle/detail/restore_macros.h>
