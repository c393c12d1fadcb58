// The entry points of `sharded`.

#include "Cuda/Session.h"
#include "Errors/Faults.h"
#include "Memory/Strides.h"
#include "Ranks/Agreement.h"
#include "StreamState.h"

#include <axle/detail/owner.h>

#include <algorithm>

using namespace axle::runtime;

namespace axle::detail {
namespace {

/// Those of all ranks, if their elements agree, and their extents from \p FirstAxis on.
std::vector<region> agreeingShapes(const ranks &Group, const region &Own, int FirstAxis) {
  const std::vector<region> All = fromEveryRank(Group, Own);
  const region &First = All.front();
  const auto Other = std::ranges::find_if(All, [&](const region &Each) {
    return Each.element_size != First.element_size || Each.rank != First.rank ||
           !std::ranges::equal(extentsOf(Each).subspan(FirstAxis),
                               extentsOf(First).subspan(FirstAxis));
  });
  if (Other == All.end())
    return All;
  auto Describe = [](const region &Shape) {
    return formatShape(extentsOf(Shape)) + " of " + std::to_string(Shape.element_size) +
           "-byte elements";
  };
  throw error(errc::shape, "the ranks disagree on a sharded array: rank 0 has shape " +
                               Describe(First) + ", and rank " +
                               std::to_string(Other - All.begin()) + " has " + Describe(*Other));
}

index_t rowsOf(std::span<const region> Shards) {
  index_t Rows = 0;
  for (const region &Shard : Shards)
    if (__builtin_add_overflow(Rows, Shard.extents[0], &Rows))
      throw error(errc::shape, "the ranks have more than 2^63 rows together");
  return Rows;
}

/// In pieces, since MPI counts in `int` and the host may have less memory than the GPU.
void broadcastShard(const ranks &Group, int Root, const std::byte *Own, std::byte *To,
                    index_t Bytes) {
  constexpr index_t PieceBytes = 16 << 20;
  std::vector<std::byte> Piece;
  for (index_t First = 0; First < Bytes; First += PieceBytes) {
    const index_t Length = std::min(PieceBytes, Bytes - First);
    auto At = [&](const std::byte *Start) { return region::row_major(Start, 1, 1, &Length); };
    together(Group, [&] {
      Piece.resize(Length);
      if (Group.own == Root)
        read_memory({At(Own + First)}, Piece.data());
    });
    Group.broadcast(Piece.data(), static_cast<int>(Length), Root);
    together(Group, [&] { copy_memory(nullptr, {At(Piece.data()), true}, {At(To + First)}); });
  }
}

} // namespace

region allocate_shard(const ranks &Group, int ElementSize, int Rank, const index_t *Extents,
                      index_t *Starts) {
  region Shard;
  together(Group, [&] { Shard = region::row_major(nullptr, ElementSize, Rank, Extents); });
  agreeingShapes(Group, Shard, /*FirstAxis=*/0);

  const index_t Even = Extents[0] / Group.count, Spare = Extents[0] % Group.count;
  for (int Each = 0; Each <= Group.count; ++Each)
    Starts[Each] = Even * Each + std::min<index_t>(Spare, Each);
  Shard.extents[0] = Starts[Group.own + 1] - Starts[Group.own];
  OwnedArray Memory;
  together(Group, [&] {
    Shard = allocate_array(ElementSize, Rank, Shard.extents, /*zeroed=*/true);
    Memory = OwnedArray(Shard.data);
  });
  Memory.release();
  return Shard;
}

void join_shards(const ranks &Group, const region &Own, index_t *Starts) {
  const std::vector<region> Shards = agreeingShapes(Group, Own, /*FirstAxis=*/1);
  Starts[Group.count] = rowsOf(Shards);
  for (int Each = Group.count; Each-- > 0;)
    Starts[Each] = Starts[Each + 1] - Shards[Each].extents[0];
}

region gather_shards(const ranks &Group, const region &Own) {
  const std::vector<region> Shards = agreeingShapes(Group, Own, /*FirstAxis=*/1);
  region Whole = Own;
  Whole.extents[0] = rowsOf(Shards);
  OwnedArray Memory;
  together(Group, [&] {
    Whole = allocate_array(Own.element_size, Own.rank, Whole.extents, /*zeroed=*/false);
    Memory = OwnedArray(Whole.data);
  });
  std::byte *Next = Whole.data;
  for (int Root = 0; Root < Group.count; ++Root) {
    const index_t Bytes = Shards[Root].size() * Own.element_size;
    broadcastShard(Group, Root, Own.data, Next, Bytes);
    Next += Bytes;
  }
  Memory.release();
  return Whole;
}

void take_gpu_of_rank(const ranks &Group) {
  together(Group, [&] { Session::takePlaceOnMachine(Group.place_on_machine); });
}

} // namespace axle::detail
