// What the runtime needs of MPI. It is virtual, so that the runtime links no MPI, and each program
// brings the one that it was built with.
#pragma once

#include <axle/detail/owner.h>
#include <axle/detail/runtime.h>

namespace axle::detail {

/// What launches on one communicator keep for the next.
struct ranks_state;
void destroy_ranks_state(ranks_state *state) noexcept;

/// The processes of a communicator. All of them make the same collective calls, in the same order.
class ranks {
public:
  virtual ~ranks() = default;

  /// Gives each rank the `bytes` of every rank, in rank order.
  virtual void all_gather(const void *own, void *all, int bytes) const = 0;
  virtual void broadcast(void *data, int bytes, int root) const = 0;

  /// These only begin, and `finish` waits for all that have.
  virtual void send(const void *data, int bytes, int to) const = 0;
  virtual void receive(void *data, int bytes, int from) const = 0;
  virtual void finish() const = 0;

  int own = 0, count = 1;
  int place_on_machine = 0;
  mutable owner<ranks_state, destroy_ranks_state> kept;
};

// If one of these throws, it does so on every rank. `starts` has room for the first row of each
// rank, and then the number of all rows.

/// Zeroed rows of an array with these extents. The first ranks get one more if they do not divide.
region allocate_shard(const ranks &group, int element_size, int rank, const index_t *extents,
                      index_t *starts);

/// Finds where `own` lies among the rows that all ranks bring.
void join_shards(const ranks &group, const region &own, index_t *starts);

/// A new array with the rows of all ranks.
region gather_shards(const ranks &group, const region &own);

/// The first call of a process makes the GPU of its place on the machine the default one.
void take_gpu_of_rank(const ranks &group);

/// In place of a stream. It has the `starts` of each argument, or null for one that is not sharded.
struct on_ranks {
  const ranks &group;
  const index_t *const *starts;
};

/// Each array result is this rank's rows of it.
void run_kernel(on_ranks place, const image &code, cpu_call on_cpu, argument *arguments,
                int argument_count, result *results, int result_count);

} // namespace axle::detail
