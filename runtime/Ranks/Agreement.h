// How ranks stay in step: what fails on one is thrown on all, so that none waits for it.
#pragma once

#include <axle/detail/ranks.h>
#include <axle/error.h>

#include <functional>
#include <optional>
#include <vector>

namespace axle::runtime {

template <typename T> std::vector<T> fromEveryRank(const detail::ranks &Group, const T &Own) {
  std::vector<T> All(Group.count);
  Group.all_gather(&Own, All.data(), sizeof(T));
  return All;
}

/// Thrown on all ranks at once. It is no `error`, so that nothing on its way takes it for one's
/// own.
struct SharedFailure : std::exception {
  explicit SharedFailure(error Cause) : Cause(std::move(Cause)) {}
  error Cause;
};

/// A rank that has failed does no more work, but sends and receives as before until the next vote.
/// Any vote matches any other, so it may also skip ahead to a later one if no message comes first.
class Agreement {
public:
  explicit Agreement(const detail::ranks &Group) : Group(Group) {}

  /// Does it, and keeps what it throws.
  template <typename Work> void insist(const Work &Do) {
    try {
      Do();
    } catch (const error &Cause) {
      Failure = Failure.value_or(Cause);
    } catch (const std::bad_alloc &) {
      Failure = Failure.value_or(error(errc::out_of_memory, "the host is out of memory"));
    }
  }

  /// The same, unless something has failed here.
  template <typename Work> void attempt(const Work &Do) {
    if (!Failure)
      insist(Do);
  }

  bool hasFailed() const { return Failure.has_value(); }

  /// Gives each rank's number. If any has failed, throws the `SharedFailure` of the lowest instead.
  std::vector<std::int64_t> vote(std::int64_t Own = 0);

  const detail::ranks &Group;

private:
  std::optional<error> Failure;
};

/// Does \p Work, which must not communicate. If it fails anywhere, every rank throws that `error`.
void together(const detail::ranks &Group, const std::function<void()> &Work);

} // namespace axle::runtime
