#include "Session.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>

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

Session *openGpu(int Ordinal) {
  const Driver Api = Driver::open();
  int Count = 0;
  AXLE_CHECKED(Api, cuDeviceGetCount, &Count);
  if (Count == 0)
    throw error(errc::no_device, "no GPU");
  if (Ordinal >= Count)
    throw error(errc::no_device, "no GPU cuda:" + std::to_string(Ordinal) +
                                     "; the last is cuda:" + std::to_string(Count - 1));
  return new Session(Api, Ordinal);
}

Session *openSelected() {
  const char *Setting = std::getenv("AXLE_DEVICE");
  const std::string_view Choice = Setting ? Setting : "";
  if (Choice == "cpu")
    return nullptr;
  if (!Choice.empty())
    return openGpu(parseOrdinal(Choice));
  try {
    return openGpu(0);
  } catch (const error &Failure) {
    if (Failure.code() != errc::no_device)
      throw;
    std::fprintf(stderr, "axle: %s; running on the CPU\n", Failure.what());
    return nullptr;
  }
}

} // namespace

Session::Session(const Driver &Api, int Ordinal) : Gpu(Api, Ordinal), Arrays(Gpu) {
  ContextScope Scope(Gpu);
  DefaultStream = std::make_shared<Stream>(Gpu, CU_STREAM_LEGACY);
}

Session *Session::get() {
  // Never destroyed, since global arrays may outlive any static object.
  static Session *const Selected = openSelected();
  return Selected;
}

} // namespace axle::runtime
