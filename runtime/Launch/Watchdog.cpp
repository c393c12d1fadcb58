#include "Watchdog.h"

#include "Format/Envelope.h"

#include <algorithm>

namespace axle::runtime {
namespace {

/// A slice aims at this share of the limit, since blocks differ and clocks drop.
constexpr double Headroom = 0.25;
/// A slice is at most this many times the largest so far, since the first blocks may be the cheap
/// ones.
constexpr double Growth = 8;

void mix(std::uint64_t &Hash, const void *Bytes, std::size_t Count) {
  Hash = format::checksum({static_cast<const char *>(Bytes), Count}, Hash);
}

} // namespace

Work workOf(const format::Image &Plan, const format::Stage &Stage, Arguments Given,
            std::span<const std::int64_t> Sizes, std::uint64_t Blocks) {
  double Elements = 1;
  for (const format::SizeId Extent : Stage.Extents)
    Elements *= static_cast<double>(std::max<std::int64_t>(Sizes[Extent], 1));

  std::uint64_t Hash = format::checksum();
  for (const format::SizeWord &Size : Stage.Sizes)
    mix(Hash, &Sizes[Size.Size], sizeof(std::int64_t));
  // Floating values change at every step of a simulation, and seldom change its time.
  for (const auto &[Index, Word] : Stage.Values)
    if (const format::Type &T = Plan.parameter(Index).Element; T.Code != format::TypeCode::Float)
      mix(Hash, Given[Index].value, T.Bytes);
  return {Blocks, Elements / static_cast<double>(Blocks), Hash};
}

Slicer::Slicer(Stream &Queue, Pace &Known, const Work &Whole, const format::Variant &Code)
    : Queue(Queue), Known(Known), Whole(Whole) {
  std::unique_lock Guard(Known.Lock);
  const double Safe = Known.Fingerprint == Whole.Fingerprint ? Known.SafeElements : 0;
  Guard.unlock();
  resize(Safe / Whole.ElementsPerBlock);
  if (Slice >= Whole.Blocks)
    return;

  IsTimed = !Queue.graph();
  // A graph's slices cannot grow, so with nothing to go by each is what the GPU holds at once.
  if (!IsTimed && Safe == 0)
    Slice *= std::max(Queue.Gpu.ThreadsPerMultiprocessor / Code.Threads, 1U);
}

void Slicer::resize(double Blocks) {
  // Fewer blocks than multiprocessors would take just as long.
  Slice = std::max<std::uint64_t>(std::min(Blocks, 0x1p62), Queue.Gpu.Multiprocessors);
}

std::uint64_t Slicer::begin(std::uint64_t Wanted) {
  if (IsTimed)
    Start.emplace(Queue);
  return std::min(Wanted, Slice);
}

void Slicer::end(std::uint64_t Launched) {
  if (!IsTimed)
    return;
  const double Time = Event(Queue).millisecondsSince(*Start);
  // The last few blocks of a stage leave the GPU idle, so they count as a whole round.
  const auto Blocks = std::max<std::uint64_t>(Launched, Queue.Gpu.Multiprocessors);
  SlowestMsPerBlock = std::max({SlowestMsPerBlock, Time / static_cast<double>(Blocks), 1e-9});
  Largest = std::max(Largest, Blocks);
  const double Safe = std::min(Headroom * Queue.Gpu.MaxLaunchMs / SlowestMsPerBlock,
                               Growth * static_cast<double>(Largest));
  resize(Safe);

  std::lock_guard Guard(Known.Lock);
  Known.Fingerprint = Whole.Fingerprint;
  Known.SafeElements = Safe * Whole.ElementsPerBlock;
}

} // namespace axle::runtime
