#include "Session.h"

#include "Allocations.h"
#include "Settings/Settings.h"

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
  throw error(errc::argument, "AXLE_DEVICE is '" + std::string(Choice) +
                                  "'; it must be cpu, reference, cuda or cuda:N");
}

/// The driver and its GPUs.
class Gpus {
public:
  explicit Gpus(int Ordinal) : Api(CudaApi::open()), Default(Ordinal) {
    AXLE_CHECKED(Api, cuDeviceGetCount, &Count);
    if (Count == 0)
      throw error(errc::no_device, "no GPU");
    checkExists(Default);
    Sessions = std::vector<std::atomic<Session *>>(Count);
  }

  Session &open(int Ordinal) {
    checkExists(Ordinal);
    if (Session *Known = Sessions[Ordinal])
      return *Known;
    std::lock_guard Guard(Lock);
    if (!Sessions[Ordinal])
      Sessions[Ordinal] = new Session(Api, Ordinal);
    return *Sessions[Ordinal];
  }

  const CudaApi Api;
  std::atomic<int> Default;
  int Count = 0;

private:
  void checkExists(int Ordinal) const {
    if (Ordinal < 0 || Ordinal >= Count)
      throw error(errc::no_device, "no GPU cuda:" + std::to_string(Ordinal) +
                                       "; the last is cuda:" + std::to_string(Count - 1));
  }

  std::mutex Lock;
  std::vector<std::atomic<Session *>> Sessions;
};

std::string_view chosenDevice() { return setting("AXLE_DEVICE", ""); }

Gpus *openSelected() {
  const std::string_view Choice = chosenDevice();
  if (Choice == "cpu" || Choice == "reference")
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
  return gpus() ? &gpus()->open(gpus()->Default) : nullptr;
}

Session *Session::select(Session *Chosen) noexcept { return std::exchange(OfThisThread, Chosen); }

void Session::takePlaceOnMachine(int Place) {
  static std::atomic_flag HasPlace;
  if (gpus() && !chosenDevice().starts_with("cuda:") && !HasPlace.test_and_set())
    gpus()->Default = Place % count();
}

Session &Session::of(int Ordinal) {
  if (!gpus())
    throw error(errc::no_device,
                "no GPU cuda:" + std::to_string(Ordinal) + "; this program runs on the CPU");
  return gpus()->open(Ordinal);
}

Session *Session::holding(const void *Data) { return gpus() ? &of(ordinalHolding(Data)) : nullptr; }

int Session::ordinalHolding(const void *Data) {
  if (count() < 2)
    return count() - 1;
  if (const Device *Home = allocations().homeOf(addressOf(Data)))
    return Home->Ordinal;
  if (const int Ordinal = Data ? api().deviceHolding(addressOf(Data)) : -1; Ordinal >= 0)
    return Ordinal;
  return OfThisThread ? OfThisThread->Gpu.Ordinal : gpus()->Default.load();
}

bool Session::isReference() {
  static const bool IsChosen = chosenDevice() == "reference";
  return IsChosen;
}

int Session::count() { return gpus() ? gpus()->Count : 0; }

const CudaApi &Session::api() { return gpus()->Api; }

} // namespace axle::runtime
