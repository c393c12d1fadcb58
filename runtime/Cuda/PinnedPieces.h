// The pinned memory that copies of pageable memory go through. The driver would stage them too, but
// on one thread, at a tenth of the bus's speed.
#pragma once

#include "CudaApi.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace axle::runtime {

/// Made as they are needed, and kept. Needs a `ContextScope`.
class PinnedPieces {
  struct Piece {
    std::byte *Bytes = nullptr;
    CUevent Done = nullptr; // the last copy that used it
  };

public:
  static constexpr std::size_t PieceBytes = 2 << 20, MostPieces = 32;

  explicit PinnedPieces(const CudaApi &Api) : Api(Api) {}

  /// One piece, which no copy uses when this begins.
  class Loan {
  public:
    explicit Loan(PinnedPieces &From) : From(From), Own(From.take()) {}
    ~Loan() { From.giveBack(Own); }
    Loan(const Loan &) = delete;
    Loan &operator=(const Loan &) = delete;

    std::byte *bytes() const { return Own.Bytes; }
    /// Call after queuing a copy that uses it.
    void markUsed(CUstream Stream) const;
    /// The result is the driver's.
    CUresult wait() const { return From.Api.cuEventSynchronize(Own.Done); }

  private:
    PinnedPieces &From;
    const Piece Own;
  };

private:
  Piece take();
  void giveBack(const Piece &Used) noexcept;

  const CudaApi &Api;
  std::mutex Lock;
  std::condition_variable HasSpare;
  std::deque<Piece> Spare; // the one that was used longest ago first
  std::size_t Made = 0;
};

} // namespace axle::runtime
