#include "Allocations.h"

#include "Errors/Faults.h"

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
  Device &Gpu = Freed.gpu();
  cleanUp(Gpu, [&] {
    if (!Freed.IsLent && Freed.Uses.size() == 1 && Freed.Uses.front().By->tryFree(Address))
      return;
    CUstream Last = Gpu.reclaimer();
    for (const Use &Earlier : Freed.Uses)
      Earlier.By->precede(Last);
    if (Freed.IsLent)
      Gpu.freeWhenIdle(Address);
    else
      Gpu.free(Address, Last);
  });
}

Allocations::Allocation *Allocations::find(CUdeviceptr Address) {
  const auto Below = ByAddress.lower_bound(Address);
  return Below == ByAddress.end() || Address >= Below->second.Range.End ? nullptr : &Below->second;
}

Allocations::Allocation *Allocations::findChecked(const region &Elements, const Device &Gpu) {
  const ByteRange Range = rangeOf(Elements);
  Allocation *Found = Range.size() > 0 ? find(addressOf(Elements.data)) : nullptr;
  if (!Found)
    return nullptr;
  if (Range.Begin < Found->Range.Begin || Range.End > Found->Range.End)
    throw error(errc::argument, "a view of shape " + formatShape(extentsOf(Elements)) +
                                    " reaches outside its array of " +
                                    std::to_string(Found->Range.size()) + " bytes");
  if (&Found->gpu() != &Gpu)
    throw error(errc::argument, "an array of shape " + formatShape(extentsOf(Elements)) +
                                    " is on cuda:" + std::to_string(Found->gpu().Ordinal) +
                                    ", but the stream is on cuda:" + std::to_string(Gpu.Ordinal));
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
  Uses.front().By->precede(User.Handle);
  // A long-lived array would otherwise remember every short-lived stream.
  Uses.erase(std::remove_if(Uses.begin() + 1, Uses.end(),
                            [](const Use &Old) { return Old.By->isSpent(); }),
             Uses.end());
  Uses.push_back({User.shared_from_this(), Writes});
}

void Allocations::lend(CUdeviceptr Address) {
  std::lock_guard Guard(Lock);
  if (Allocation *Found = find(Address))
    Found->IsLent = true;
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
