// Usage: mpiexec -n RANKS axle-bench-heat [rows [columns [pairs of steps]]]
//
// Times a heat equation on sharded arrays, beside a twin that exchanges its halos by hand. Both run
// the same kernel for a step, so they differ in the exchange alone.
#include <axle/axle.h>
#include <axle/mpi.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <string>

namespace ax = axle;
using ax::index_t, ax::slice;

/// If `IsCostly`, the conductivity depends on the temperature, and arithmetic is the limit.
template <bool IsCostly> AXLE_KERNEL void step(ax::in<float, 2> U, ax::out<float, 2> Next) {
  constexpr slice Inner{1, -1}, Before{0, -2}, After{2};
  const auto Here = U(Inner, Inner);
  const auto Flow =
      U(Before, Inner) + U(After, Inner) + U(Inner, Before) + U(Inner, After) - 4 * Here;
  if constexpr (IsCostly)
    Next(Inner, Inner) = Here + 0.1f * ax::pow(ax::tanh(Here), 2.5f) * ax::exp(-Here) * Flow;
  else
    Next(Inner, Inner) = Here + 0.1f * Flow;
}

template <bool IsCostly>
AXLE_KERNEL void steps(ax::inout<float, 2> U, ax::inout<float, 2> V, int Pairs) {
  for (int Pair = 0; Pair < Pairs; ++Pair) {
    step<IsCostly>(U, V);
    step<IsCostly>(V, U);
  }
}

AXLE_KERNEL void warm(ax::out<float, 2> U, index_t FirstRow) {
  const auto Rows = ax::iota(U.extent(0))(slice{}, ax::newaxis) + FirstRow;
  U = 1 + ax::cast<float>((Rows * 7 + ax::iota(U.extent(1)) * 13) % 17) / 17;
}

namespace {

int OwnRank = 0, Ranks = 0;

/// Keeps a copy of each neighbour's nearest row beside its own.
class Twin {
public:
  explicit Twin(const ax::sharded<float, 2> &Like)
      : Above(OwnRank > 0), Below(OwnRank + 1 < Ranks), Columns(Like.extent(1)),
        U(Like.local().extent(0) + Above + Below, Columns), V(U.extents()), Mail(4 * Columns) {
    for (ax::array<float, 2> *Each : {&U, &V})
      ax::launch<warm>(*Each, Like.first_row() - Above);
  }

  template <bool IsCostly> void run(int Pairs) {
    for (int Pair = 0; Pair < Pairs; ++Pair) {
      advance<IsCostly>(U, V);
      advance<IsCostly>(V, U);
    }
  }

  ax::view<float, 2> own() { return U(slice{Above, U.extent(0) - Below}); }

private:
  template <bool IsCostly> void advance(ax::array<float, 2> &From, ax::array<float, 2> &To) {
    const index_t Rows = From.extent(0);
    auto Box = [&](int Number) { return ax::host_view<float>(&Mail[Number * Columns], {Columns}); };
    auto Compute = [&](slice Read) { ax::launch<step<IsCostly>>(From(Read), To(Read)); };
    std::vector<MPI_Request> Pending;
    auto Trade = [&](int Peer, index_t Row, int Number) {
      const auto Count = static_cast<int>(Columns);
      ax::copy(From(Row), Box(Number));
      MPI_Irecv(Box(Number + 1).data(), Count, MPI_FLOAT, Peer, 0, MPI_COMM_WORLD,
                &Pending.emplace_back());
      MPI_Isend(Box(Number).data(), Count, MPI_FLOAT, Peer, 0, MPI_COMM_WORLD,
                &Pending.emplace_back());
    };
    if (Above)
      Trade(OwnRank - 1, 1, 0);
    if (Below)
      Trade(OwnRank + 1, Rows - 2, 2);
    Compute({Above, Rows - Below});
    MPI_Waitall(static_cast<int>(Pending.size()), Pending.data(), MPI_STATUSES_IGNORE);
    if (Above) {
      ax::copy(Box(1), From(0));
      Compute({0, 3});
    }
    if (Below) {
      ax::copy(Box(3), From(-1));
      Compute({-3});
    }
  }

  const index_t Above, Below, Columns;
  ax::array<float, 2> U, V;
  std::vector<float> Mail;
};

/// Returns whether the results are the same.
template <bool IsCostly> bool measure(index_t Rows, index_t Columns, int Pairs) {
  ax::sharded<float, 2> U(MPI_COMM_WORLD, Rows, Columns), V(MPI_COMM_WORLD, Rows, Columns);
  for (ax::sharded<float, 2> *Each : {&U, &V})
    ax::launch<warm>(*Each, 0);
  Twin ByHand(U);
  const std::function<void()> Ways[] = {[&] {
                                          ByHand.run<IsCostly>(Pairs);
                                          ByHand.own()(0, 0).item();
                                        },
                                        [&] { ax::launch<steps<IsCostly>>(U, V, Pairs); },
                                        [&] {
                                          for (int Pair = 0; Pair < Pairs; ++Pair) {
                                            ax::launch<step<IsCostly>>(U, V);
                                            ax::launch<step<IsCostly>>(V, U);
                                          }
                                        }};

  // They take turns, so that a busy machine slows all alike.
  constexpr int Turns = 7;
  std::vector<double> Times[std::size(Ways)];
  for (int Turn = 0; Turn < Turns; ++Turn)
    for (const int Way : {0, 1, 0, 2}) {
      MPI_Barrier(MPI_COMM_WORLD);
      const double Start = MPI_Wtime();
      Ways[Way]();
      MPI_Barrier(MPI_COMM_WORLD);
      Times[Way].push_back((MPI_Wtime() - Start) * 1e6 / (2 * Pairs));
    }
  auto Median = [&](int Way) {
    std::ranges::sort(Times[Way]);
    return Times[Way][Times[Way].size() / 2];
  };
  int AreSame = U.local().to_vector() == ByHand.own().to_vector();
  MPI_Allreduce(MPI_IN_PLACE, &AreSame, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  if (OwnRank == 0)
    std::printf(
        "%-9s ranks %d, us a step: by hand %.1f, in one launch %.1f, a launch each %.1f; %s\n",
        IsCostly ? "nonlinear" : "linear", Ranks, Median(0), Median(1), Median(2),
        AreSame ? "same bits" : "WRONG");
  return AreSame;
}

} // namespace

int main(int Count, char **Words) try {
  MPI_Init(&Count, &Words);
  MPI_Comm_rank(MPI_COMM_WORLD, &OwnRank);
  MPI_Comm_size(MPI_COMM_WORLD, &Ranks);
  auto Given = [&](int Place, int Usual) {
    return Place < Count ? std::stoi(Words[Place]) : Usual;
  };
  const int Rows = Given(1, 2048), Columns = Given(2, Rows), Pairs = Given(3, 10);
  if (Rows < 3 * Ranks || Columns < 3 || Pairs < 1)
    throw std::invalid_argument("each rank needs 3 rows, 3 columns and a pair of steps");
  const bool AreSame = measure<false>(Rows, Columns, Pairs) && measure<true>(Rows, Columns, Pairs);
  MPI_Finalize();
  return AreSame ? 0 : 1;
} catch (const std::exception &Failure) {
  std::fprintf(stderr, "axle-bench-heat: %s\n", Failure.what());
  return 2;
}
