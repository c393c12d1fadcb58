// What carries messages between the ranks' devices.
#pragma once

#include "Agreement.h"
#include "Exchange.h"

#include <memory>

namespace axle::runtime {

class Stream;

/// Its work is in order with that of the device. If that has failed, it still does all that other
/// ranks wait for, or else `isBusy` shows it.
class Link {
public:
  virtual ~Link() = default;

  /// Makes `Mail`, which the device can reach, at least so large. Its contents are lost.
  void reserve(std::int64_t Bytes);

  /// Between these two the device may do other work.
  virtual void start(const Exchange &What) = 0;
  virtual void finish(const Exchange &What) = 0;

  /// Whether the device may wait for other ranks, so that the host must not just wait for it.
  virtual bool blocksDevice() const { return false; }
  virtual bool isBusy() { return false; }

  std::byte *Mail = nullptr;

private:
  virtual void replaceMail(std::int64_t Bytes) = 0;

  std::int64_t MailBytes = 0;
};

/// Through the host's memory, which is pinned if there is a GPU's stream.
std::unique_ptr<Link> linkByMpi(const detail::ranks &Group, Stream *Queue);

/// All ranks call it, and all get null unless NCCL works for all.
std::unique_ptr<Link> linkByNccl(Agreement &All, Stream *Queue);

inline void Link::reserve(std::int64_t Bytes) {
  if (Bytes <= MailBytes)
    return;
  MailBytes = 0;
  replaceMail(Bytes + Bytes / 4);
  MailBytes = Bytes + Bytes / 4;
}

} // namespace axle::runtime
