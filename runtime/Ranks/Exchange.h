// The copies and messages by which rows reach the ranks that need them.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace axle::runtime {

/// Some runs of bytes, equally far apart.
struct Place {
  /// In place of a buffer: the memory that messages are in, and that for copies of rows.
  static constexpr std::uint32_t Mail = UINT32_MAX, Staging = UINT32_MAX - 1;

  std::uint32_t Buffer = Staging;
  std::int64_t Offset = 0, Stride = 0;
};

struct Copy {
  Place From, To;
  std::int64_t Count, Bytes;
};

struct Message {
  int Peer;
  std::int64_t Offset, Bytes; // in the mail
};

/// This rank's part: the first copies, then the messages, then the other copies.
struct Exchange {
  std::vector<Copy> Before, After;
  std::vector<Message> Sends, Receives;
  /// If not 0, each rank instead gives all the others so many bytes from the mail's start. Those of
  /// all ranks follow them.
  std::int64_t BytesForAll = 0;
  std::int64_t MailBytes = 0;

  bool hasMessages() const { return !Sends.empty() || !Receives.empty(); }
};

/// Makes one message of all that one rank gives another.
class ExchangeBuilder {
public:
  explicit ExchangeBuilder(int OwnRank) : OwnRank(OwnRank) {}

  /// Two ranks must add what passes between them in the same order.
  void add(int From, int To, const Copy &What);
  Exchange finish() &&;

private:
  const int OwnRank;
  Exchange Result;
  std::map<int, std::vector<Copy>> Outgoing, Incoming; // by peer
};

} // namespace axle::runtime
