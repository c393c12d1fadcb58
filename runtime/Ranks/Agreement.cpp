#include "Agreement.h"

#include <algorithm>

namespace axle::runtime {

std::vector<std::int64_t> Agreement::vote(std::int64_t Own) {
  struct Ballot {
    std::int64_t Number; // or the error's code
    std::int64_t MessageBytes;
  };
  std::string Message = Failure ? Failure->what() : "";
  const std::vector<Ballot> All =
      fromEveryRank(Group, Ballot{Failure ? static_cast<std::int64_t>(Failure->code()) : Own,
                                  std::ssize(Message)});
  const auto First = std::ranges::find_if(All, &Ballot::MessageBytes);
  if (First == All.end()) {
    std::vector<std::int64_t> Numbers(All.size());
    std::ranges::transform(All, Numbers.begin(), &Ballot::Number);
    return Numbers;
  }
  const auto Rank = static_cast<int>(First - All.begin());
  Message.resize(First->MessageBytes);
  Group.broadcast(Message.data(), static_cast<int>(Message.size()), Rank);
  throw SharedFailure(
      {static_cast<errc>(First->Number), "on rank " + std::to_string(Rank) + ": " + Message});
}

void together(const detail::ranks &Group, const std::function<void()> &Work) try {
  Agreement All(Group);
  All.attempt(Work);
  All.vote();
} catch (const SharedFailure &Failure) {
  throw Failure.Cause;
}

} // namespace axle::runtime
