#include "Allocations.h"

#include "Errors/Faults.h"
#include "Event.h"

#include <algorithm>

namespace axle::runtime {

Allocations &allocations() {
  static auto *Instance = new Allocations; // global arrays may outlive any static object
  return *Instance;
}

CUdeviceptr Allocations::allocate(std::uint64_t Bytes, Stream &Home, bool Initialises) {
  const CUdeviceptr Address = Home.Gpu.allocate(Bytes, Home.Handle);
  if (Address) {
    std::lock_guard Guard(Lock);
    ByAddress[Address] = {{Address, Address + Bytes}, {{Home.shared_from_this(), Initialises}}};
  }
  return Address;
}

ByteRange Allocations::hold(const region &Elements, const Device &Gpu) {
  std::lock_guard Guard(Lock);
  Allocation *Found = findChecked(Elements, Gpu);
  if (!Found)
    return {};
  ++Found->Holders;
  return Found->Range;
}

void Allocations::free(CUdeviceptr Address) noexcept {
  std::unique_lock Guard(Lock);
  const auto Found = ByAddress.find(Address);
  if (Found == ByAddress.end() || --Found->second.Holders > 0)
    return;
  const auto Removed = ByAddress.extract(Found);
  Guard.unlock();

  const Allocation &Freed = Removed.mapped();
  bool IsFreed = false;
  cleanUp(Freed.gpu(), [&] { IsFreed = freeInOrder(Freed); });
  if (!IsFreed)
    Freed.gpu().freeWhenIdle(Address);
}

bool Allocations::freeInOrder(const Allocation &Freed) {
  Device &Gpu = Freed.gpu();
  const CUdeviceptr Address = Freed.Range.Begin;
  if (Freed.Consumers.empty() && Freed.Uses.size() == 1 && Freed.Uses.front().By->tryFree(Address))
    return true;
  CUstream Last = Gpu.reclaimer();
  for (CUstream Consumer : Freed.Consumers) {
    if (!Consumer || isCapturing(Gpu, Consumer))
      return false;
    AXLE_CHECKED(Gpu.Api, cuStreamWaitEvent, Last, Event(Gpu, Consumer).Handle, 0);
  }
  for (const Use &Earlier : Freed.Uses)
    Earlier.By->precede(Last);
  Gpu.free(Address, Last);
  return true;
}

Allocations::Allocation *Allocations::find(CUdeviceptr Address) {
  const auto Below = ByAddress.lower_bound(Address);
  return Below == ByAddress.end() || Address >= Below->second.Range.End ? nullptr : &Below->second;
}

Allocations::Allocation *Allocations::findChecked(const region &Elements, const Device &Gpu) {
  const ByteRange Range = rangeOf(Elements);
  Allocation *Found = Range.size() > 0 ? find(addressOf(Elements.data)) : nullptr;
  auto CheckPlace = [&](const char *What, int Ordinal) {
    if (Ordinal >= 0 && Ordinal != Gpu.Ordinal)
      throw error(errc::argument, What + (" of shape " + formatShape(extentsOf(Elements))) +
                                      " is on cuda:" + std::to_string(Ordinal) +
                                      ", but the stream is on cuda:" + std::to_string(Gpu.Ordinal));
  };
  if (!Found) {
    if (Gpu.HasPeers && Range.size() > 0)
      CheckPlace("a view", Gpu.Api.deviceHolding(addressOf(Elements.data)));
    return nullptr;
  }
  if (Range.Begin < Found->Range.Begin || Range.End > Found->Range.End)
    throw error(errc::argument, "a view of shape " + formatShape(extentsOf(Elements)) +
                                    " reaches outside its array of " +
                                    std::to_string(Found->Range.size()) + " bytes");
  CheckPlace("an array", Found->gpu().Ordinal);
  return Found;
}

void Allocations::use(const region &Elements, const Device &Gpu, Stream &User, bool Writes) {
  std::lock_guard Guard(Lock);
  if (Allocation *Found = findChecked(Elements, Gpu))
    Found->addUse(User, Writes);
}

void Allocations::use(CUdeviceptr Address, Stream &User, bool Writes) {
  std::lock_guard Guard(Lock);
  find(Address)->addUse(User, Writes);
}

void Allocations::Allocation::addUse(Stream &User, bool Writes) {
  for (Use &Known : Uses) {
    if (Known.By.get() == &User) {
      Known.Wrote |= Writes;
      return;
    }
  }
  Uses.front().By->precede(User.uncapturedHandle());
  // A long-lived array would otherwise remember every short-lived stream.
  Uses.erase(std::remove_if(Uses.begin() + 1, Uses.end(),
                            [](const Use &Old) { return Old.By->isSpent(); }),
             Uses.end());
  Uses.push_back({User.shared_from_this(), Writes});
}

void Allocations::lend(CUdeviceptr Address, CUstream Consumer) {
  std::lock_guard Guard(Lock);
  if (Allocation *Found = find(Address);
      Found && std::ranges::count(Found->Consumers, Consumer) == 0)
    Found->Consumers.push_back(Consumer);
}

const Device *Allocations::homeOf(CUdeviceptr Address) {
  std::lock_guard Guard(Lock);
  const Allocation *Found = find(Address);
  return Found ? &Found->gpu() : nullptr;
}

std::vector<std::shared_ptr<Stream>> Allocations::usersOf(CUdeviceptr Address, bool OnlyWriters) {
  std::vector<std::shared_ptr<Stream>> Users;
  std::lock_guard Guard(Lock);
  if (const Allocation *Found = find(Address))
    for (const Use &Known : Found->Uses)
      if (Known.Wrote || !OnlyWriters)
        Users.push_back(Known.By);
  return Users;
}

} // namespace axle::runtime
