// The entry points of `array`, the views and `copy`.

#include "Faults.h"
#include "Overlap.h"
#include "Session.h"
#include "Transfer.h"

#include <axle/detail/runtime.h>

#include <algorithm>
#include <cstdlib>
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
    Array.data = allocateOnHost(Bytes, Array.element_size);
    Initialise(nullptr, Array);
    return Array;
  }

  // The default stream is never retired, and none of its own memory is used, so this needs no turn.
  ContextScope Scope(Owner->Gpu);
  Array.data = pointerTo(Owner->Arrays.allocate(Bytes, *Owner->DefaultStream));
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

void copyOnHost(const region &From, const region &To) {
  if (overlap(From, To))
    copyElements(HostBuffer::copyOf(From).Elements, To);
  else
    copyElements(From, To);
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
  try {
    Session *Owner = Session::get();
    if (!Owner)
      return std::free(Data);
    ContextScope Scope(Owner->Gpu);
    Owner->Arrays.free(addressOf(Data));
  } catch (const error &) { // NOLINT(bugprone-empty-catch)
    // The driver is shutting down, or has a lasting error that the next call will report.
  }
}

void copy_memory(stream_state *State, const memory &From, const memory &To) {
  checkCopy(From.elements, To.elements);
  Session *Owner = From.on_host && To.on_host ? nullptr : Session::get();
  if (!Owner)
    return copyOnHost(From.elements, To.elements);

  Stream &Queue = Owner->streamOf(State);
  if (To.on_host && !State) {
    ContextScope Scope(Owner->Gpu);
    Owner->Arrays.joinWriters(From.elements, Queue);
  }
  Stream::Turn Turn(Queue);
  if (!From.on_host)
    Owner->Arrays.use(From.elements, Queue, /*Writes=*/false);
  if (!To.on_host)
    Owner->Arrays.use(To.elements, Queue, /*Writes=*/true);

  if (From.on_host) {
    upload(Queue, From.elements, To.elements, /*MayReadLater=*/true);
  } else if (To.on_host) {
    Queue.wait();
    download(Queue, From.elements, To.elements);
  } else {
    copyOnDevice(Queue, From.elements, To.elements);
  }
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
