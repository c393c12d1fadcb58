#include "Workspace.h"

#include "Memory/Strides.h"

#include <atomic>
#include <cstdlib>
#include <new>

namespace axle::runtime {
namespace {

/// `malloc` keeps smaller ones itself.
constexpr std::uint64_t LeastKept = 64 << 10, MostKept = 64 << 20;

/// It has no lock, which a `fork` could leave held.
constinit std::atomic<Workspace::Piece *> Kept[6] = {};
constinit std::atomic<unsigned> NextPlace = 0;

} // namespace

Workspace::Workspace(std::uint64_t Bytes) {
  if (Bytes == 0)
    return;
  if (Bytes >= LeastKept)
    for (std::atomic<Piece *> &Place : Kept) {
      Piece *Found = Place.exchange(nullptr);
      if (Found && Found->Bytes >= Bytes && Found->Bytes / 2 <= Bytes) {
        Held = Found;
        return;
      }
      std::free(Place.exchange(Found));
    }
  Held = new (allocateOnHost(sizeof(Piece) + Bytes, alignof(Piece))) Piece{Bytes};
}

void Workspace::giveBack() noexcept {
  if (Held->Bytes < LeastKept || Held->Bytes > MostKept)
    return std::free(Held);
  for (std::atomic<Piece *> &Place : Kept)
    if (Piece *None = nullptr; Place.compare_exchange_strong(None, Held))
      return;
  std::free(Kept[NextPlace++ % std::size(Kept)].exchange(Held));
}

} // namespace axle::runtime
