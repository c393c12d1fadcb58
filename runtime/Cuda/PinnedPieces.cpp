#include "PinnedPieces.h"

namespace axle::runtime {

PinnedPieces::Piece PinnedPieces::take() {
  std::unique_lock Guard(Lock);
  if (Made < MostPieces &&
      (Spare.empty() || Api.cuEventQuery(Spare.front().Done) == CUDA_ERROR_NOT_READY)) {
    Piece Fresh;
    AXLE_CHECKED(Api, cuEventCreate, &Fresh.Done, CU_EVENT_DISABLE_TIMING);
    const CUresult Result =
        Api.cuMemHostAlloc(reinterpret_cast<void **>(&Fresh.Bytes), PieceBytes, 0);
    if (Result == CUDA_SUCCESS) {
      ++Made;
      return Fresh;
    }
    Api.cuEventDestroy_v2(Fresh.Done);
    if (Made == 0)
      Api.fail(Result, "cuMemHostAlloc");
  }
  HasSpare.wait(Guard, [&] { return !Spare.empty(); });
  const Piece Oldest = Spare.front();
  Spare.pop_front();
  Guard.unlock();
  if (const CUresult Result = Api.cuEventSynchronize(Oldest.Done); Result != CUDA_SUCCESS) {
    giveBack(Oldest);
    Api.fail(Result, "cuEventSynchronize");
  }
  return Oldest;
}

void PinnedPieces::giveBack(const Piece &Used) noexcept {
  const std::lock_guard Guard(Lock);
  Spare.push_back(Used);
  HasSpare.notify_one();
}

void PinnedPieces::Loan::markUsed(CUstream Stream) const {
  const CUresult Result = From.Api.cuEventRecord(Own.Done, Stream);
  if (Result != CUDA_SUCCESS)
    From.Api.cuStreamSynchronize(Stream); // else the next loan would not wait for that copy
  From.Api.check(Result, "cuEventRecord");
}

} // namespace axle::runtime
