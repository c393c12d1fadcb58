// The entry points of `load` and `save`. Elements pass through the host a chunk at a time.

#include "Errors/Faults.h"
#include "Files/Conversion.h"
#include "Files/NpyHeader.h"
#include "Memory/Strides.h"
#include "StreamState.h"

#include <axle/detail/owner.h>
#include <axle/io.h>

#include <algorithm>

using namespace axle::runtime;

namespace axle::detail {
namespace {

constexpr index_t FileChunkBytes = 32 << 20;

void readElements(InputFile &File, const NpyHeader &Header, type_tag Type, const region &Into) {
  const bool Converts = Header.Type.kind != type_kind::other &&
                        (Header.Type != Type || Type.kind == type_kind::boolean);
  const index_t Count = Into.size(), Step = std::min(Count, FileChunkBytes / Type.size);
  const HostBuffer Stored(region::row_major(nullptr, Header.Type.size, 1, &Step));
  const HostBuffer Wanted =
      Converts ? HostBuffer(region::row_major(nullptr, Type.size, 1, &Step)) : Stored;
  for (index_t First = 0; First < Count; First += Step) {
    const index_t Length = std::min(Step, Count - First);
    const std::span Bytes(Stored.Elements.data, Length * Header.Type.size);
    File.read(Bytes);
    if (Header.IsBigEndian && Header.Type.kind != type_kind::other)
      reverseBytes(Bytes, Header.Type);
    if (Converts)
      losslessConverter(Header.Type, Type)(Bytes.data(), Wanted.Elements.data, Length);
    copy_memory(nullptr, {region::row_major(Wanted.Elements.data, Type.size, 1, &Length), true},
                {region::row_major(Into.data + First * Type.size, Type.size, 1, &Length)});
  }
}

void checkFits(const NpyHeader &Header, type_tag Type, int Rank) {
  if (std::ssize(Header.Shape) != Rank)
    throw error(errc::shape, "it has rank " + std::to_string(Header.Shape.size()) + " (shape " +
                                 formatShape(Header.Shape) + "), not rank " + std::to_string(Rank));
  const bool IsPlain = Type.kind == type_kind::other || Type.kind == type_kind::bfloat16;
  if (!(IsPlain && Header.Type == type_tag{type_kind::other, Type.size}) &&
      !losslessConverter(Header.Type, Type))
    throw error(errc::argument, "it holds " + numPyName(Header.Type) +
                                    ", which does not convert to " + numPyName(Type) +
                                    " without a loss");
}

void writeElements(OutputFile &File, const memory &From, std::byte *Room) {
  const region &All = From.elements;
  const index_t Bytes = All.size() * All.element_size;
  if (Bytes <= FileChunkBytes) {
    read_memory(From, Room);
    return File.write({Room, static_cast<std::size_t>(Bytes)});
  }
  const index_t Rows = All.extents[0], Step = std::max<index_t>(FileChunkBytes / (Bytes / Rows), 1);
  for (index_t First = 0; First < Rows; First += Step) {
    memory Part = From;
    if (Step == 1)
      Part.elements.pick(0, First);
    else
      Part.elements.slice(0, First, 1, std::min(Step, Rows - First));
    writeElements(File, Part, Room);
  }
}

} // namespace

region load_array(std::string_view Path, type_tag Type, int Rank) try {
  InputFile File{std::string(Path)};
  const NpyHeader Header = readNpyHeader(File);
  checkFits(Header, Type, Rank);

  const region Array = allocate_array(Type.size, Rank, Header.Shape.data(), /*zeroed=*/false);
  OwnedArray Owner(Array.data);
  if (Header.IsFortranOrder && Rank > 1 && Array.size() > 0) {
    region Turned = allocate_array(Type.size, Rank, Header.Shape.data(), /*zeroed=*/false);
    const OwnedArray Temporary(Turned.data);
    readElements(File, Header, Type, Turned);
    for (int Axis = 0; Axis < Rank; ++Axis)
      Turned.strides[Axis] = Axis == 0 ? 1 : Turned.strides[Axis - 1] * Turned.extents[Axis - 1];
    copy_memory(nullptr, {Turned}, {Array});
  } else {
    readElements(File, Header, Type, Array);
  }
  Owner.release();
  return Array;
} catch (const error &Cause) {
  throw within("cannot load " + std::string(Path), Cause);
}

void save_array(std::string_view Path, const memory &From, type_tag Type) try {
  const index_t Bytes = std::min(From.elements.size() * Type.size, FileChunkBytes);
  const HostBuffer Room(region::row_major(nullptr, 1, 1, &Bytes));
  OutputFile File{std::string(Path)};
  const std::string Header = encodeNpyHeader(Type, extentsOf(From.elements));
  File.write(std::as_bytes(std::span(Header)));
  writeElements(File, From, Room.Elements.data);
  File.commit();
} catch (const error &Cause) {
  throw within("cannot save " + std::string(Path), Cause);
}

} // namespace axle::detail
