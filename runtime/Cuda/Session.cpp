#include "Session.h"

#include "Allocations.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace axle::runtime {
namespace {

int parseOrdinal(std::string_view Choice) {
  constexpr std::string_view Prefix = "cuda:";
  if (Choice == "cuda")
    return 0;
  if (Choice.starts_with(Prefix)) {
    int Ordinal = -1;
    const char *End = Choice.data() + Choice.size();
    if (std::from_chars(Choice.data() + Prefix.size(), End, Ordinal).ptr == End && Ordinal >= 0)
      return Ordinal;
  }
  throw error(errc::argument,
              "AXLE_DEVICE is '" + std::string(Choice) + "'; it must be cpu, cuda or cuda:N");
}

/// The driver and its GPUs.
class Gpus {
public:
  explicit Gpus(int Ordinal) : Api(CudaApi::open()) {
    AXLE_CHECKED(Api, cuDeviceGetCount, &Count);
    if (Count == 0)
      throw error(errc::no_device, "no GPU");
    Sessions.resize(Count);
    Default = &open(Ordinal);
  }

  Session &open(int Ordinal) {
    if (Ordinal < 0 || Ordinal >= Count)
      throw error(errc::no_device, "no GPU cuda:" + std::to_string(Ordinal) +
                                       "; the last is cuda:" + std::to_string(Count - 1));
    std::lock_guard Guard(Lock);
    if (!Sessions[Ordinal])
      Sessions[Ordinal] = new Session(Api, Ordinal);
    return *Sessions[Ordinal];
  }

  const CudaApi Api;
  int Count = 0;
  Session *Default = nullptr;

private:
  std::mutex Lock;
  std::vector<Session *> Sessions;
};

Gpus *openSelected() {
  const char *Setting = std::getenv("AXLE_DEVICE");
  const std::string_view Choice = Setting ? Setting : "";
  if (Choice == "cpu")
    return nullptr;
  if (!Choice.empty())
    return new Gpus(parseOrdinal(Choice));
  try {
    return new Gpus(0);
  } catch (const error &Failure) {
    if (Failure.code() != errc::no_device)
      throw;
    std::fprintf(stderr, "axle: %s; running on the CPU\n", Failure.what());
    return nullptr;
  }
}

/// Null on the CPU.
Gpus *gpus() {
  static Gpus *const Selected = openSelected();
  return Selected;
}

constinit thread_local Session *OfThisThread = nullptr;

} // namespace

Session::Session(const CudaApi &Api, int Ordinal) : Gpu(Api, Ordinal) {
  ContextScope Scope(Gpu);
  DefaultStream = std::make_shared<Stream>(Gpu, CU_STREAM_LEGACY);
}

Session *Session::get() {
  if (OfThisThread)
    return OfThisThread;
  return gpus() ? gpus()->Default : nullptr;
}

Session *Session::select(Session *Chosen) noexcept { return std::exchange(OfThisThread, Chosen); }

Session &Session::of(int Ordinal) {
  if (!gpus())
    throw error(errc::no_device,
                "no GPU cuda:" + std::to_string(Ordinal) + "; this program runs on the CPU");
  return gpus()->open(Ordinal);
}

Session *Session::holding(const void *Data) {
  if (count() < 2 || !Data)
    return get();
  if (const Device *Home = allocations().homeOf(addressOf(Data)))
    return &of(Home->Ordinal);

  ContextScope Scope(get()->Gpu);
  CUpointer_attribute Which[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned Type = 0;
  int Ordinal = -1;
  void *Answers[] = {&Type, &Ordinal};
  AXLE_CHECKED(gpus()->Api, cuPointerGetAttributes, 2, Which, Answers, addressOf(Data));
  return Type == CU_MEMORYTYPE_DEVICE && Ordinal >= 0 ? &of(Ordinal) : get();
}

int Session::count() { return gpus() ? gpus()->Count : 0; }

} // namespace axle::runtime
