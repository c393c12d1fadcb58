#include "Agreement.h"

#include <axle/error.h>

#include <algorithm>

namespace axle::runtime {

void together(const detail::ranks &Group, const std::function<void()> &Work) {
  struct Outcome {
    errc Code = errc::argument;
    int MessageBytes = 0; // zero if all went well
  } Own;
  std::string Message;
  auto Fail = [&](errc Code, const char *Text) {
    Message = Text;
    Own = {Code, static_cast<int>(Message.size())};
  };
  try {
    Work();
  } catch (const error &Failure) {
    Fail(Failure.code(), Failure.what());
  } catch (const std::bad_alloc &) {
    Fail(errc::out_of_memory, "the host is out of memory");
  }

  const std::vector<Outcome> All = fromEveryRank(Group, Own);
  const auto First = std::ranges::find_if(All, &Outcome::MessageBytes);
  if (First == All.end())
    return;
  const auto Rank = static_cast<int>(First - All.begin());
  Message.resize(First->MessageBytes);
  Group.broadcast(Message.data(), First->MessageBytes, Rank);
  throw error(First->Code, "on rank " + std::to_string(Rank) + ": " + Message);
}

} // namespace axle::runtime
