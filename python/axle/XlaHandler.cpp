// Launches a kernel on XLA's buffers and stream. jax.py builds this against the installed jaxlib.

#include <axle/c.h>
#include <xla/ffi/api/ffi.h>

#include <charconv>
#include <map>
#include <mutex>

namespace ffi = xla::ffi;

namespace {

decltype(&axle_launch) Launch;
decltype(&axle_message) Message;
std::mutex Lock;
auto &Kernels = *new std::map<std::string, const axle_kernel *, std::less<>>;

const axle_kernel *find(std::string_view Name) {
  const std::lock_guard Guard(Lock);
  const auto Found = Kernels.find(Name);
  return Found == Kernels.end() ? nullptr : Found->second;
}

axle_array arrayOf(const ffi::AnyBuffer &Buffer) {
  axle_array Array{};
  Array.data = Buffer.untyped_data();
  Array.element_size = static_cast<int>(ffi::ByteWidth(Buffer.element_type()));
  Array.rank = static_cast<int>(Buffer.dimensions().size());
  std::int64_t Count = 1;
  for (int Axis = Array.rank - 1; Axis >= 0; --Axis) {
    Array.strides[Axis] = Count;
    Count *= Array.extents[Axis] = Buffer.dimensions()[Axis];
  }
  return Array;
}

ffi::Error run(axle_place Place, ffi::RemainingArgs Operands, ffi::RemainingRets Returned,
               std::string_view Name, std::string_view Digits) {
  const axle_kernel *Kernel = find(Name);
  if (!Kernel)
    return {ffi::ErrorCode::kNotFound,
            "this process has not traced the Axle kernel that is called"};
  std::vector<unsigned char> Values(Digits.size() / 2);
  for (std::size_t I = 0; I < Values.size(); ++I)
    std::from_chars(Digits.data() + 2 * I, Digits.data() + 2 * I + 2, Values[I], 16);

  std::vector<axle_array> Arguments, Results;
  unsigned char *NextValue = Values.data();
  std::size_t NextOperand = 0;
  for (std::size_t I = 0; I < Kernel->parameter_count; ++I) {
    const axle_parameter &P = Kernel->parameters[I];
    if (P.access == axle_value && *NextValue++) {
      Arguments.push_back({NextValue, static_cast<int>(P.type.size), 0, {}, {}, false});
      NextValue += P.type.size;
    } else { // One that is written shares its buffer with a result.
      Arguments.push_back(arrayOf(Operands.get<ffi::AnyBuffer>(NextOperand++).value()));
      Arguments.back().is_on_device = P.access == axle_value && Place.device != axle_cpu;
    }
  }
  Results.reserve(Kernel->result_count);
  for (std::size_t I = 0; I < Kernel->result_count; ++I)
    Results.push_back(arrayOf(*Returned.get<ffi::AnyBuffer>(I).value()));

  Place.values_on_device = true;
  if (Launch(Kernel, &Place, Arguments.data(), Results.data()) != axle_ok)
    return {ffi::ErrorCode::kInvalidArgument, Message()};
  return ffi::Error::Success();
}

ffi::Error runOnCpu(ffi::RemainingArgs Operands, ffi::RemainingRets Returned, std::string_view Name,
                    std::string_view Digits) {
  axle_place Place{};
  Place.device = axle_cpu;
  return run(Place, Operands, Returned, Name, Digits);
}

ffi::Error runOnGpu(std::int32_t Device, void *Stream, ffi::ScratchAllocator Scratch,
                    ffi::RemainingArgs Operands, ffi::RemainingRets Returned, std::string_view Name,
                    std::string_view Digits) {
  axle_place Place{};
  Place.device = Device;
  Place.stream = Stream;
  Place.closure = &Scratch;
  Place.allocate_scratch = [](void *From, std::size_t Bytes) {
    return static_cast<ffi::ScratchAllocator *>(From)->Allocate(Bytes).value_or(nullptr);
  };
  return run(Place, Operands, Returned, Name, Digits);
}

template <typename Binding> auto withCall(Binding Start) {
  return std::move(Start)
      .RemainingArgs()
      .RemainingRets()
      .template Attr<std::string_view>("kernel")
      .template Attr<std::string_view>("values");
}

} // namespace

#pragma GCC visibility push(default)

XLA_FFI_DEFINE_HANDLER_SYMBOL(axleOnCpu, runOnCpu, withCall(ffi::Ffi::Bind()));
XLA_FFI_DEFINE_HANDLER_SYMBOL(axleOnGpu, runOnGpu,
                              withCall(ffi::Ffi::Bind()
                                           .Ctx<ffi::DeviceOrdinal>()
                                           .Ctx<ffi::PlatformStream<void *>>()
                                           .Ctx<ffi::ScratchAllocator>()));

extern "C" void axleConnect(decltype(Launch) Launcher, decltype(Message) Messenger) {
  Launch = Launcher;
  Message = Messenger;
}

extern "C" void axleRegister(const char *Name, const axle_kernel *Kernel) {
  const std::lock_guard Guard(Lock);
  Kernels.emplace(Name, Kernel);
}

#pragma GCC visibility pop
