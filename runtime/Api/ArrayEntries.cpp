// The entry points of `array`, the views and `copy`.

#include "Cuda/Allocations.h"
#include "Errors/Faults.h"
#include "Launch/CpuLaunch.h"
#include "Launch/Transfer.h"
#include "Memory/HostArrays.h"
#include "Memory/Overlap.h"
#include "StreamState.h"

#include <algorithm>
#include <cstring>

using namespace axle::runtime;

namespace axle::detail {
namespace {

/// Allocates row-major memory and has \p Initialise fill it, unless it is empty.
template <typename Action> region makeArray(region Array, Action Initialise) {
  Session *Owner = Session::get();
  const std::uint64_t Bytes = rangeOf(Array).size();
  if (Bytes == 0)
    return Array;
  if (!Owner) {
    Array.data = allocateHostArray(Array);
    Initialise(nullptr, Array);
    return Array;
  }

  // The default stream is never retired, and none of its own memory is used, so this needs no turn.
  releaseForeignGraphs();
  ContextScope Scope(Owner->Gpu);
  Owner->DefaultStream->checkUncaptured();
  Array.data = pointerTo(allocations().allocate(Bytes, *Owner->DefaultStream));
  try {
    Initialise(Owner->DefaultStream.get(), Array);
  } catch (...) {
    free_array(Array.data);
    throw;
  }
  return Array;
}

region arrayOf(const region &OnHost) {
  return makeArray(region::row_major(nullptr, OnHost.element_size, OnHost.rank, OnHost.extents),
                   [&](Stream *Queue, const region &Array) {
                     if (Queue)
                       upload(*Queue, OnHost, Array);
                     else
                       copyElements(OnHost, Array);
                   });
}

void checkCopy(const region &From, const region &To) {
  if (!std::ranges::equal(extentsOf(From), extentsOf(To)))
    throw error(errc::shape, "cannot copy shape " + formatShape(extentsOf(From)) + " to shape " +
                                 formatShape(extentsOf(To)));
  if (To.size() > 0 && (!From.data || !To.data))
    throw error(errc::argument, "cannot copy through a null pointer");
  if (overlapsItself(To))
    throw error(errc::overlap, "cannot copy to a view that names an element twice");
}

void checkNotCaptured(stream_state *State) {
  bool IsCaptured = cpuGraphOf(State) != nullptr;
  if (Stream *Queue = State ? queueOf(State) : nullptr) {
    Stream::Turn Turn(*Queue);
    IsCaptured = Queue->graph() != nullptr;
  }
  if (IsCaptured)
    refuseInCapture("copying to the host");
}

/// Waits for the other streams that wrote the elements' array, and throws their faults.
void joinWriters(const region &Elements, const Stream &Reader) {
  for (const auto &Writer : allocations().usersOf(addressOf(Elements.data), /*OnlyWriters=*/true)) {
    if (Writer.get() == &Reader)
      continue;
    ContextScope Scope(Writer->Gpu);
    Writer->join(Elements);
  }
}

/// With \p KeepsOrder, the copy also takes its place in the default stream of its source.
void copyFromPeer(Stream &Queue, Session &Peer, const region &From, const region &To,
                  bool KeepsOrder) {
  Stream::Turn Turn(Queue);
  if (Queue.graph())
    throw error(errc::argument, "a copy between two GPUs cannot be captured");
  allocations().use(From, Peer.Gpu, Queue, /*Writes=*/false);
  Queue.use(To, /*Writes=*/true);
  if (KeepsOrder)
    Peer.DefaultStream->precede(Queue.Handle);
  fetch(Queue, Peer.Gpu, From, To);
  if (KeepsOrder) {
    ContextScope Scope(Peer.Gpu);
    Queue.precede(Peer.DefaultStream->Handle);
  }
}

} // namespace

region allocate_array(int ElementSize, int Rank, const index_t *Extents, bool Zeroed) {
  return makeArray(region::row_major(nullptr, ElementSize, Rank, Extents),
                   [&](Stream *Queue, const region &Array) {
                     const ByteRange Range = rangeOf(Array);
                     if (Zeroed && Queue)
                       AXLE_CHECKED(Queue->Gpu.Api, cuMemsetD8Async, Range.Begin, 0, Range.size(),
                                    Queue->Handle);
                     else if (Zeroed)
                       std::memset(Array.data, 0, Range.size());
                   });
}

region upload_array(int ElementSize, int Rank, const index_t *Extents, const void *From,
                    std::size_t Count) {
  const region Source = region::row_major(From, ElementSize, Rank, Extents);
  if (static_cast<std::size_t>(Source.size()) != Count)
    throw error(errc::shape, "cannot fill shape " + formatShape(extentsOf(Source)) + " with " +
                                 std::to_string(Count) + " elements");
  return arrayOf(Source);
}

region keep_array(const region &Value) { return arrayOf(Value); }

void free_array(void *Data) noexcept {
  if (!Data)
    return;
  releaseForeignGraphs();
  if (Session::count() > 0)
    allocations().free(addressOf(Data));
  else
    freeHostArray(Data);
}

void copy_memory(stream_state *State, const memory &From, const memory &To) {
  checkCopy(From.elements, To.elements);
  if (To.on_host) {
    checkNotCaptured(State);
    Capture::checkReadable(From.elements);
  }
  if ((From.on_host && To.on_host) || Session::count() == 0) {
    if (const std::shared_ptr<CpuGraph> Into = cpuGraphOf(State))
      return Into->addCopy(From, To.elements);
    return copyOnHost(From.elements, To.elements);
  }

  Stream &Queue = State ? *queueOf(State)
                        : *Session::holding((To.on_host ? From : To).elements.data)->DefaultStream;
  if (To.on_host && !State)
    joinWriters(From.elements, Queue);
  if (!From.on_host && !To.on_host && To.elements.size() > 0)
    if (const int Source = Session::ordinalHolding(From.elements.data); Source != Queue.Gpu.Ordinal)
      return copyFromPeer(Queue, Session::of(Source), From.elements, To.elements,
                          /*KeepsOrder=*/!State);

  Stream::Turn Turn(Queue);
  if (!From.on_host)
    Queue.use(From.elements, /*Writes=*/false);
  if (!To.on_host)
    Queue.use(To.elements, /*Writes=*/true);

  if (From.on_host) {
    upload(Queue, From.elements, To.elements, /*MayReadLater=*/true);
  } else if (To.on_host) {
    Queue.wait();
    download(Queue, From.elements, To.elements);
  } else {
    copyOnDevice(Queue, From.elements, To.elements);
  }
}

void fill_memory(const memory &To, const void *Value) {
  auto Repeat = [&](const void *Row, const region &Target, index_t Step) {
    region Source = Target;
    Source.data = static_cast<std::byte *>(const_cast<void *>(Row));
    std::ranges::fill(Source.strides, 0);
    Source.strides[std::max(Target.rank - 1, 0)] = Step;
    copy_memory(nullptr, {Source, true}, {Target, To.on_host});
  };
  constexpr index_t RowLength = 1024;
  const region &All = To.elements;
  const int Size = All.element_size;
  if (All.size() < RowLength || !All.data || Runs(packedLike(All), All).Rank > 0 ||
      overlapsItself(All))
    return Repeat(Value, All, 0);

  // Without gaps, whole rows of the value move in the widest words.
  std::string Row;
  for (index_t I = 0; I < RowLength; ++I)
    Row.append(static_cast<const char *>(Value), Size);
  const index_t Shape[] = {All.size() / RowLength, RowLength}, Rest = All.size() % RowLength;
  Repeat(Row.data(), region::row_major(pointerTo(rangeOf(All).Begin), Size, 2, Shape), 1);
  Repeat(Row.data(), region::row_major(pointerTo(rangeOf(All).End - Rest * Size), Size, 1, &Rest),
         1);
}

region reshape_memory(const region &Elements, int Rank, const index_t *Extents) {
  const region Shape = reshapedLike(Elements, std::span(Extents, Rank));
  if (!isRowMajor(Elements))
    throw error(errc::argument,
                "cannot reshape a view of shape " + formatShape(extentsOf(Elements)) +
                    ", whose elements are not contiguous in row-major order; reshape its .copy()");
  return Shape;
}

void read_memory(const memory &From, void *To) {
  const region &Source = From.elements;
  copy_memory(nullptr, From,
              {region::row_major(To, Source.element_size, Source.rank, Source.extents), true});
}

void read_item(const memory &From, void *To) {
  if (From.elements.size() != 1)
    throw error(errc::shape, "item() needs exactly one element, not shape " +
                                 formatShape(extentsOf(From.elements)));
  read_memory(From, To);
}

} // namespace axle::detail
