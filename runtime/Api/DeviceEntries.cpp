// The entry points that pick a GPU, and those that share its memory with other libraries.

#include "Cuda/Allocations.h"
#include "Cuda/Session.h"

using namespace axle::runtime;

namespace axle::detail {

int count_devices() { return Session::count(); }

void *select_device(int Ordinal) {
  const bool IsCpu = Ordinal == -1 && Session::count() == 0;
  return Session::select(IsCpu ? nullptr : &Session::of(Ordinal));
}

void restore_device(void *Outer) noexcept { Session::select(static_cast<Session *>(Outer)); }

int device_of(const void *Data) { return Session::ordinalHolding(Data); }

void order_after_uses(const void *Data, CUstream Consumer) {
  Session *Owner = Session::holding(Data);
  if (!Owner)
    return;
  std::vector Users = allocations().usersOf(addressOf(Data), /*OnlyWriters=*/false);
  if (Users.empty())
    Users = {Owner->DefaultStream};
  ContextScope Scope(Owner->Gpu);
  if (!Consumer)
    Consumer = CU_STREAM_LEGACY;
  // A captured stream cannot wait for work from outside its graph.
  if (isCapturing(Owner->Gpu, Consumer))
    return Owner->Gpu.waitUntilIdle();
  for (const std::shared_ptr<Stream> &User : Users)
    User->precede(Consumer);
}

void lend_array(const void *Data, CUstream Consumer) {
  // The thread that frees the array has another default stream.
  allocations().lend(addressOf(Data), Consumer == CU_STREAM_PER_THREAD ? nullptr : Consumer);
}

} // namespace axle::detail
