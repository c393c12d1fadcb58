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

int device_of(const void *Data) {
  const Session *Owner = Session::holding(Data);
  return Owner ? Owner->Gpu.Ordinal : -1;
}

void order_after_uses(const void *Data, CUstream Consumer) {
  Session *Owner = Session::holding(Data);
  if (!Owner)
    return;
  std::vector Users = allocations().usersOf(addressOf(Data), /*OnlyWriters=*/false);
  if (Users.empty())
    Users = {Owner->DefaultStream};
  ContextScope Scope(Owner->Gpu);
  for (const std::shared_ptr<Stream> &User : Users)
    User->precede(Consumer ? Consumer : CU_STREAM_LEGACY);
}

void lend_array(const void *Data) { allocations().lend(addressOf(Data)); }

} // namespace axle::detail
