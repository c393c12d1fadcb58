// How ranks stay in step: what fails on one is thrown on all, so that none waits for it.
#pragma once

#include <axle/detail/ranks.h>

#include <functional>
#include <vector>

namespace axle::runtime {

template <typename T> std::vector<T> fromEveryRank(const detail::ranks &Group, const T &Own) {
  std::vector<T> All(Group.count);
  Group.all_gather(&Own, All.data(), sizeof(T));
  return All;
}

/// Does \p Work, which must not communicate. If it fails anywhere, every rank throws the error of
/// the lowest rank that failed.
void together(const detail::ranks &Group, const std::function<void()> &Work);

} // namespace axle::runtime
