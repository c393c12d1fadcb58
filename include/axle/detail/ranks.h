// What the runtime needs of MPI. It is virtual, so that the runtime links no MPI, and each program
// brings the one that it was built with.
#pragma once

#include <axle/detail/runtime.h>

namespace axle::detail {

/// The processes of a communicator. All of them make the same calls, in the same order.
class ranks {
public:
  virtual ~ranks() = default;

  /// Gives each rank the `bytes` of every rank, in rank order.
  virtual void all_gather(const void *own, void *all, int bytes) const = 0;
  virtual void broadcast(void *data, int bytes, int root) const = 0;

  int own = 0, count = 1;
  int place_on_machine = 0;
};

/// This rank's rows of a whole array.
struct shard_place {
  index_t first_row = 0, whole_rows = 0;
};

// If one of these throws, it does so on every rank.

/// Zeroed rows of an array with these extents. The first ranks get one more if they do not divide.
region allocate_shard(const ranks &group, int element_size, int rank, const index_t *extents,
                      shard_place &place);

/// Where `own` lies among the rows that all ranks bring.
shard_place join_shards(const ranks &group, const region &own);

/// A new array with the rows of all ranks.
region gather_shards(const ranks &group, const region &own);

/// The first call of a process makes the GPU of its place on the machine the default one.
void take_gpu_of_rank(const ranks &group);

} // namespace axle::detail
