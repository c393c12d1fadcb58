#include "StagedCopy.h"

#include "Cpu/Pool.h"

#include <cstring>

namespace axle::runtime {
namespace {

/// Calls `Move` with a pinned piece, an offset and a length, for each part of a copy.
template <typename Mover> class PieceByPiece final : SharedWork {
public:
  PieceByPiece(Stream &Queue, std::uint64_t Bytes, Mover Move)
      : Gpu(Queue.Gpu), Bytes(Bytes), Move(Move) {
    // More threads only compete for the host's memory. That handle is another stream in each.
    constexpr std::int64_t MostThreads = 12;
    const auto Pieces = static_cast<std::int64_t>((Bytes - 1) / PinnedPieces::PieceBytes + 1);
    share(*this, Queue.Handle == CU_STREAM_PER_THREAD ? 1 : std::min(Pieces, MostThreads), 1);
    if (Failure)
      std::rethrow_exception(Failure);
  }

private:
  void run(std::int64_t, std::int64_t, unsigned) noexcept override try {
    const ContextScope Scope(Gpu);
    for (std::uint64_t First = 0; (First = Next.fetch_add(PinnedPieces::PieceBytes)) < Bytes;)
      Move(PinnedPieces::Loan(Gpu.Pinned), First,
           std::min(PinnedPieces::PieceBytes, Bytes - First));
  } catch (...) {
    Next = Bytes;
    if (!HasFailed.exchange(true))
      Failure = std::current_exception();
  }

  Device &Gpu;
  const std::uint64_t Bytes;
  Mover Move;
  std::atomic<std::uint64_t> Next = 0;
  std::atomic<bool> HasFailed = false;
  std::exception_ptr Failure;
};

} // namespace

void stageIn(Stream &Queue, const std::byte *From, CUdeviceptr To, std::uint64_t Bytes) {
  PieceByPiece(Queue, Bytes,
               [&](const PinnedPieces::Loan &Piece, std::uint64_t First, std::size_t Length) {
                 std::memcpy(Piece.bytes(), From + First, Length);
                 AXLE_CHECKED(Queue.Gpu.Api, cuMemcpyHtoDAsync_v2, To + First, Piece.bytes(),
                              Length, Queue.Handle);
                 Piece.markUsed(Queue.Handle);
               });
}

void stageOut(Stream &Queue, CUdeviceptr From, std::byte *To, std::uint64_t Bytes) {
  PieceByPiece(Queue, Bytes,
               [&](const PinnedPieces::Loan &Piece, std::uint64_t First, std::size_t Length) {
                 AXLE_CHECKED(Queue.Gpu.Api, cuMemcpyDtoHAsync_v2, Piece.bytes(), From + First,
                              Length, Queue.Handle);
                 Piece.markUsed(Queue.Handle);
                 Queue.Gpu.Api.check(Piece.wait(), "cuEventSynchronize");
                 std::memcpy(To + First, Piece.bytes(), Length);
               });
}

} // namespace axle::runtime
