#include "HostArrays.h"

#include <map>
#include <mutex>
#include <pthread.h>

namespace axle::runtime {
namespace {

struct HostArrayTable {
  struct Entry {
    std::uint64_t End;
    std::shared_ptr<std::byte> Storage;
  };

  std::mutex Lock;
  std::map<std::uint64_t, Entry, std::greater<>> ByAddress;
};

HostArrayTable &hostArrays() {
  // Global arrays may outlive any static object, and a `fork` must not catch it half changed.
  static auto *Instance = [] {
    auto Unlock = [] { hostArrays().Lock.unlock(); };
    pthread_atfork([] { hostArrays().Lock.lock(); }, Unlock, Unlock);
    return new HostArrayTable;
  }();
  return *Instance;
}

} // namespace

std::byte *allocateHostArray(const region &Layout) {
  const HostBuffer Fresh(Layout);
  const ByteRange Range = rangeOf(Fresh.Elements);
  std::lock_guard Guard(hostArrays().Lock);
  hostArrays().ByAddress[Range.Begin] = {Range.End, Fresh.Storage};
  return Fresh.Elements.data;
}

void freeHostArray(const void *Data) noexcept {
  std::lock_guard Guard(hostArrays().Lock);
  hostArrays().ByAddress.erase(addressOf(Data));
}

std::shared_ptr<std::byte> holdHostArray(const void *Data) {
  HostArrayTable &All = hostArrays();
  std::lock_guard Guard(All.Lock);
  const auto Below = All.ByAddress.lower_bound(addressOf(Data));
  if (Below == All.ByAddress.end() || addressOf(Data) >= Below->second.End)
    return nullptr;
  return Below->second.Storage;
}

} // namespace axle::runtime
