// Launches on the caller's memory, and what can be known of one without running it.

#include "Api/Describe.h"
#include "Control/Rehearsal.h"
#include "Cuda/Session.h"
#include "Errors/Faults.h"
#include "Launch/BlockRunner.h"
#include "Launch/CpuLaunch.h"
#include "Launch/GpuLaunch.h"
#include "Launch/Transfer.h"
#include "Module.h"
#include "Profile/Profile.h"
#include "Rules/Capture.h"
#include "Status.h"
#include "Streams.h"

#include <algorithm>
#include <utility>

using namespace axle::runtime;

namespace axle::runtime {
namespace {

constexpr std::uint64_t ScratchAlignment = 256;

std::vector<detail::argument> argumentsOf(const format::Image &Plan, const axle_array *Given) {
  std::vector<detail::argument> All(Plan.Parameters.size());
  for (std::size_t I = 0; I < All.size(); ++I) {
    const format::Parameter &P = Plan.Parameters[I];
    const axle_array &A = (&notNull(Given, "arguments"))[I];
    auto Require = [&](const char *What, std::uint32_t Wanted, int Found) {
      if (std::cmp_not_equal(Wanted, Found))
        throw error(errc::argument, nameOfArgument(Plan, I) + " must have " + What + " " +
                                        std::to_string(Wanted) + ", not " + std::to_string(Found));
    };
    Require("rank", P.Rank, A.rank);
    Require("element size", P.Element.Bytes, A.element_size);
    if (P.Use != format::Access::value)
      All[I] = {{region::strided(A.data, A.element_size, A.rank, A.extents, A.strides)},
                nullptr,
                static_cast<int>(P.Element.Alignment)};
    else if (A.data)
      All[I].value = A.data;
    else
      throw error(errc::argument, nameOfArgument(Plan, I) + " has no value");
  }
  return All;
}

/// Arrays without data lie far apart.
std::vector<detail::argument> imaginedArguments(const format::Image &Plan,
                                                const axle_array *Given) {
  std::vector<detail::argument> All = argumentsOf(Plan, Given);
  for (std::size_t I = 0; I < All.size(); ++I)
    if (All[I].value && Given[I].is_on_device)
      throw error(errc::argument,
                  nameOfArgument(Plan, I) + " is on the device, where only a launch reads it");
    else if (region &Elements = All[I].array.elements; !All[I].value && !Elements.data)
      Elements.data = pointerTo((I + 1) << 52);
  return All;
}

axle_array arrayOf(const region &From) {
  axle_array To{From.data, From.element_size, From.rank, {}, {}, false};
  std::ranges::copy(From.extents, To.extents);
  std::ranges::copy(From.strides, To.strides);
  return To;
}

class CallersMemory final : public Lender {
public:
  CallersMemory(const format::Image &Plan, const axle_place &Place, axle_array *Results)
      : Plan(Plan), Place(Place), Results(Results),
        Next(roundUp(addressOf(Place.scratch), ScratchAlignment)) {
    ValuesAreOnDevice = Place.values_on_device && Place.device != axle_cpu;
  }

  std::byte *result(std::uint32_t Index, const region &Layout) override {
    axle_array &Wanted = Results[Index];
    const std::uint64_t Bytes = rangeOf(Layout).size();
    auto Refuse = [&](errc Code, const std::string &Why) {
      throw error(Code, "result " + std::to_string(Index + 1) + " " + Why);
    };
    if (Wanted.data && Plan.Results[Index].IsArray && !hasLayout(Wanted, Layout))
      Refuse(errc::shape, "needs a row-major array of shape " + formatShape(extentsOf(Layout)));
    Wanted = arrayOf(movedTo(Layout, addressOf(Wanted.data)));
    if (!Wanted.data && Place.allocate_result)
      Wanted.data = Place.allocate_result(Place.closure, Index, Bytes);
    if (!Wanted.data && Bytes > 0)
      Refuse(Place.allocate_result ? errc::out_of_memory : errc::argument,
             "got no memory for its " + std::to_string(Bytes) + " bytes");
    const std::uint32_t Alignment =
        std::max(Plan.Results[Index].Element.Alignment,
                 Plan.Results[Index].IsArray || ValuesAreOnDevice ? 16U : 1U);
    if (Bytes > 0 && addressOf(Wanted.data) % Alignment != 0)
      Refuse(errc::argument, "is not aligned to " + std::to_string(Alignment) + " bytes");
    return static_cast<std::byte *>(Wanted.data);
  }

  std::uint64_t scratch(std::uint64_t Bytes) override {
    if (Place.scratch && Next + Bytes <= addressOf(Place.scratch) + Place.scratch_bytes)
      return std::exchange(Next, roundUp(Next + Bytes, ScratchAlignment));
    if (!Place.allocate_scratch)
      return 0;
    const void *More = Place.allocate_scratch(Place.closure, Bytes + ScratchAlignment);
    if (!More)
      throw error(errc::out_of_memory,
                  "it got no memory for " + std::to_string(Bytes) + " bytes of scratch");
    return roundUp(addressOf(More), ScratchAlignment);
  }

private:
  static bool hasLayout(const axle_array &A, const region &Layout) {
    return A.rank == Layout.rank && A.element_size == Layout.element_size &&
           std::ranges::all_of(std::views::iota(0, A.rank), [&](int Axis) {
             return A.extents[Axis] == Layout.extents[Axis] &&
                    (A.strides[Axis] == Layout.strides[Axis] || A.extents[Axis] <= 1);
           });
  }

  const format::Image &Plan;
  const axle_place &Place;
  axle_array *const Results;
  std::uint64_t Next;
};

struct ScratchCounter final : Lender {
  std::byte *result(std::uint32_t, const region &) override { return pointerTo(FreshAddress); }
  std::uint64_t scratch(std::uint64_t Bytes) override {
    return FreshAddress + std::exchange(Total, Total + roundUp(Bytes, ScratchAlignment));
  }

  std::uint64_t Total = 0;
};

/// The caller's allocator runs within a turn, which a launch of its own would wait for.
class OneLaunch {
public:
  OneLaunch() {
    if (std::exchange(IsOn, true))
      throw error(errc::argument, "it cannot be launched while another launch allocates");
  }
  ~OneLaunch() { IsOn = false; }
  OneLaunch(const OneLaunch &) = delete;

private:
  static inline constinit thread_local bool IsOn = false;
};

std::shared_ptr<Stream> streamAt(const axle_place &Place, const ReflectedKernel &K) {
  Device &Gpu = Session::of(Place.device).Gpu;
  K.Owner.noteUse(Gpu);
  return callersStream(Gpu, static_cast<CUstream>(Place.stream));
}

/// Points the values that are on the device at copies, which it returns.
std::vector<std::string> fetchValues(Stream &Queue, const axle_array *Passed,
                                     std::span<detail::argument> Given) {
  std::vector<std::string> Copies;
  for (std::size_t I = 0; I < Given.size(); ++I) {
    if (!Given[I].value || !Passed[I].is_on_device)
      continue;
    Copies.resize(Given.size());
    Copies[I].resize(Passed[I].element_size);
    const Stream::Turn Turn(Queue);
    if (Queue.graph())
      refuseInCapture("reading a value from the device");
    download(Queue, {static_cast<std::byte *>(Passed[I].data), Passed[I].element_size},
             {reinterpret_cast<std::byte *>(Copies[I].data()), Passed[I].element_size});
    Given[I].value = Copies[I].data();
  }
  return Copies;
}

void launchReflected(const ReflectedKernel &K, const axle_place &Place, const axle_array *Passed,
                     axle_array *Results) {
  const format::Image &Plan = K.Code.Plan;
  const Origin &Source = K.Code.Source;
  const NvtxRange Range(Source);
  CallersMemory Memory(Plan, Place, Results);
  std::vector<detail::result> Slots(Plan.Results.size());
  std::vector Given = Source.blaming([&] {
    for (std::uint32_t I = 0; I < Slots.size(); ++I)
      if (const format::ReturnValue &R = Plan.Results[I]; !R.IsArray)
        Slots[I].value = Memory.result(I, {nullptr, static_cast<int>(R.Element.Bytes)});
    return argumentsOf(Plan, Passed);
  });

  if (Place.device == axle_cpu) {
    Source.blaming([&] { launchOnCpu(K.Code, nullptr, Given, Slots, &Memory); });
  } else {
    const OneLaunch Guard;
    const std::shared_ptr<Stream> Queue = Source.blaming([&] { return streamAt(Place, K); });
    if (Queue->hasOwnOrSharedFault()) {
      const ContextScope Scope(Queue->Gpu);
      Queue->join({});
    }
    const std::vector Fetched = Source.blaming([&] { return fetchValues(*Queue, Passed, Given); });
    launchOnGpu(*Queue, K.Code, Given, Slots, K.Owner.Self.lock(), &Memory);
  }
  for (std::size_t I = 0; I < Slots.size(); ++I)
    if (Plan.Results[I].IsArray)
      Results[I] = arrayOf(Slots[I].array);
}

void inferShapes(const format::Image &Plan, Arguments Given, axle_array *Results) {
  for (std::size_t I = 0; I < Plan.Results.size(); ++I) {
    const format::ReturnValue &R = Plan.Results[I];
    Results[I] = {nullptr, static_cast<int>(R.Element.Bytes), static_cast<int>(R.Rank), {}, {},
                  false};
    std::fill_n(Results[I].extents, R.Rank, axle_unknown);
  }
  forEachResult(Plan, Given, [&](const format::Buffer &B, const region &Layout) {
    Results[B.Index] = arrayOf(Layout);
  });
}

std::int64_t inferScratch(const ReflectedKernel &K, const axle_place &Place, Arguments Given) {
  const format::Image &Plan = K.Code.Plan;
  if (Place.device == axle_cpu)
    return 0;
  if (!Plan.Steps.empty())
    return axle_unknown;

  ScratchCounter Counter;
  LaunchSpace Space;
  for (std::size_t I = 0; I < Given.size(); ++I)
    if (region &Seen = Space.Arrays.emplace_back(Given[I].array.elements);
        needsCopy(Plan, Given, I, /*TrustsPlan=*/true))
      Seen = movedTo(compactLike(Seen), Counter.scratch(snapshotBytes(Seen)));
  evaluateSizes(Plan, Plan.firstBlock(), Given, Space.Arrays, Space.Sizes);
  std::vector<detail::result> Slots(Plan.Results.size());
  for (std::size_t I = 0; I < Slots.size(); ++I)
    Slots[I].value = Plan.Results[I].IsArray ? nullptr : &Counter;

  const OneLaunch Guard;
  const std::shared_ptr<Stream> Queue = streamAt(Place, K);
  const Stream::Turn Turn(*Queue);
  BlockRunner(*Queue, Space, K.Code, Slots, &Counter).prepare(Plan.firstBlock());
  return static_cast<std::int64_t>(Counter.Total ? Counter.Total + ScratchAlignment : 0);
}

const ReflectedKernel &reflected(const axle_kernel *Given) {
  return static_cast<const ReflectedKernel &>(notNull(Given, "kernel"));
}

axle_array *resultsOf(const ReflectedKernel &K, axle_array *Results) {
  return K.result_count > 0 ? &notNull(Results, "results") : nullptr;
}

} // namespace
} // namespace axle::runtime

axle_status axle_launch(const axle_kernel *Wanted, const axle_place *Place,
                        const axle_array *Passed, axle_array *Results) {
  return statusOf([&] {
    const ReflectedKernel &K = reflected(Wanted);
    launchReflected(K, notNull(Place, "place"), Passed, resultsOf(K, Results));
  });
}

axle_status axle_infer(const axle_kernel *Wanted, const axle_place *Place, const axle_array *Passed,
                       axle_array *Results, int64_t *ScratchBytes) {
  return statusOf([&] {
    const ReflectedKernel &K = reflected(Wanted);
    K.Code.Source.blaming([&] {
      const std::vector Given = imaginedArguments(K.Code.Plan, Passed);
      checkArguments(K.Code.Plan, Given);
      inferShapes(K.Code.Plan, Given, resultsOf(K, Results));
      if (ScratchBytes)
        *ScratchBytes = inferScratch(K, notNull(Place, "place"), Given);
    });
  });
}

axle_status axle_describe(const axle_kernel *Wanted, const axle_place *Place,
                          const axle_array *Passed, const char **Text) {
  static thread_local std::string Last;
  return statusOf([&] {
    const ReflectedKernel &K = reflected(Wanted);
    const int Ordinal = notNull(Place, "place").device;
    axle::detail::description_builder Builder;
    K.Code.Source.blaming([&] {
      describeLaunch(Ordinal == axle_cpu ? nullptr : &Session::of(Ordinal).Gpu, K.Code,
                     /*HasReference=*/false, imaginedArguments(K.Code.Plan, Passed), Builder);
    });
    Last = Builder.result.to_string();
    notNull(Text, "text") = Last.c_str();
  });
}
