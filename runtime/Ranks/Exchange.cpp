#include "Exchange.h"

#include "Memory/Strides.h"

namespace axle::runtime {

void ExchangeBuilder::add(int From, int To, const Copy &What) {
  if (What.Count == 0 || What.Bytes == 0)
    return;
  if (From == OwnRank)
    (To == OwnRank ? Result.Before : Outgoing[To]).push_back(What);
  else if (To == OwnRank)
    Incoming[From].push_back(What);
}

Exchange ExchangeBuilder::finish() && {
  auto Pack = [&](auto &ByPeer, Place Copy::*InMail, std::vector<Copy> &Copies,
                  std::vector<Message> &Messages) {
    for (auto &[Peer, Parts] : ByPeer) {
      const auto Start = static_cast<std::int64_t>(roundUp(Result.MailBytes, 64));
      Result.MailBytes = Start;
      for (Copy &Each : Parts) {
        Each.*InMail = {Place::Mail, Result.MailBytes, Each.Bytes};
        Result.MailBytes += Each.Count * Each.Bytes;
        Copies.push_back(Each);
      }
      Messages.push_back({Peer, Start, Result.MailBytes - Start});
    }
  };
  Pack(Outgoing, &Copy::To, Result.Before, Result.Sends);
  Pack(Incoming, &Copy::From, Result.After, Result.Receives);
  return std::move(Result);
}

} // namespace axle::runtime
