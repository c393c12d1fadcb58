#include "Allocations.h"

#include "Faults.h"

#include <algorithm>

namespace axle::runtime {

CUdeviceptr Allocations::allocate(std::uint64_t Bytes, Stream &Home) {
  const CUdeviceptr Address = Gpu.allocate(Bytes, Home.Handle);
  if (Address) {
    std::lock_guard Guard(Lock);
    ByAddress[Address] = {{Address, Address + Bytes}, {{Home.shared_from_this(), true}}};
  }
  return Address;
}

void Allocations::free(CUdeviceptr Address) {
  std::unique_lock Guard(Lock);
  const auto Removed = ByAddress.extract(Address);
  Guard.unlock();
  if (!Removed)
    return;

  const std::vector<Use> &Uses = Removed.mapped().Uses;
  if (Uses.size() == 1 && Uses.front().By->tryFree(Address))
    return;
  CUstream Last = reclaimer();
  for (const Use &Earlier : Uses)
    Earlier.By->precede(Last);
  Gpu.free(Address, Last);
}

CUstream Allocations::reclaimer() {
  std::lock_guard Guard(Lock);
  if (!Reclaimer)
    AXLE_CHECKED(Gpu.Api, cuStreamCreate, &Reclaimer, CU_STREAM_NON_BLOCKING);
  return Reclaimer;
}

Allocations::Allocation *Allocations::find(const region &Elements) {
  const auto Below = ByAddress.lower_bound(addressOf(Elements.data));
  if (Below == ByAddress.end() || addressOf(Elements.data) >= Below->second.Range.End)
    return nullptr;
  return &Below->second;
}

void Allocations::use(const region &Elements, Stream &User, bool Writes) {
  const ByteRange Range = rangeOf(Elements);
  std::lock_guard Guard(Lock);
  Allocation *Found = Range.size() > 0 ? find(Elements) : nullptr;
  if (!Found)
    return;
  if (Range.Begin < Found->Range.Begin || Range.End > Found->Range.End)
    throw error(errc::argument, "a view of shape " + formatShape(extentsOf(Elements)) +
                                    " reaches outside its array of " +
                                    std::to_string(Found->Range.size()) + " bytes");

  std::vector<Use> &Uses = Found->Uses;
  for (Use &Known : Uses) {
    if (Known.By.get() == &User) {
      Known.Wrote |= Writes;
      return;
    }
  }
  Uses.front().By->precede(User.Handle);
  // A long-lived array would otherwise remember every short-lived stream.
  Uses.erase(std::remove_if(Uses.begin() + 1, Uses.end(),
                            [](const Use &Old) { return Old.By->isSpent(); }),
             Uses.end());
  Uses.push_back({User.shared_from_this(), Writes});
}

void Allocations::joinWriters(const region &Elements, const Stream &Reader) {
  std::vector<std::shared_ptr<Stream>> Writers;
  {
    std::lock_guard Guard(Lock);
    if (const Allocation *Found = find(Elements))
      for (const Use &Known : Found->Uses)
        if (Known.Wrote && Known.By.get() != &Reader)
          Writers.push_back(Known.By);
  }
  for (const std::shared_ptr<Stream> &Writer : Writers)
    Writer->join();
}

} // namespace axle::runtime
