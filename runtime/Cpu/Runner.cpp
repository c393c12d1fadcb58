#include "Runner.h"

#include "Blocks.h"
#include "Control/HostWalk.h"
#include "Errors/Faults.h"
#include "Memory/HostArrays.h"
#include "Profile/Profile.h"
#include "Rules/Buffers.h"
#include "Workspace.h"

#include <algorithm>
#include <cstring>

using namespace axle::format;

namespace axle::runtime {
namespace {

struct Trap {};

/// Ahead of the `Worker`, which refers to them.
struct Lists {
  std::vector<region> OwnArrays;
  std::vector<std::int64_t> OwnSizes;
  std::vector<std::uint64_t> OwnAddresses;
};

class Runner final : Lists, Worker {
public:
  Runner(const Image &Plan, const MachineCode &Code, std::span<detail::result> Results,
         Lender *Caller)
      : Worker(OwnArrays, OwnSizes, OwnAddresses), Plan(Plan), Code(Code), Results(Results),
        Caller(Caller) {
    Addresses.resize(Plan.Buffers.size());
  }

  void launch(const Origin &Source, Arguments Given, const Director *Other) {
    checkArguments(Plan, Given);
    std::vector<HostBuffer> Copies;
    Arrays.reserve(Given.size());
    for (std::size_t I = 0; I < Given.size(); ++I) {
      const region &Elements = Given[I].array.elements;
      Arrays.push_back(needsCopy(Plan, Given, I, /*TrustsPlan=*/true)
                           ? Copies.emplace_back(HostBuffer::copyOf(Elements)).Elements
                           : Elements);
    }
    evaluateSizes(Plan, Plan.firstBlock(), Given, Arrays, Sizes);
    const ProfileScope Timed(nullptr, Source, [&] { return bytesMoved(Plan, Given, Sizes); });
    if (Other)
      (*Other)(*this);
    else if (Plan.Steps.empty())
      runBlock(Plan.firstBlock(), Given);
    else
      runAllSteps(Given);
    for (const Workspace &Length : Lengths)
      shorten(Results, *reinterpret_cast<const detail::result_length *>(Length.data()));
  }

private:
  std::uint64_t allocate(std::uint64_t Bytes) override {
    return addressOf(Held.emplace_back(Bytes).data());
  }

  void place(const Block &Part) override {
    Temporaries.clear();
    for (const std::uint32_t I : Part.Buffers.numbers())
      Addresses[I] = placeBuffer(Part, I);
  }

  void runStage(std::uint32_t Index, Arguments Given) override try {
    runStages({Index, Index + 1}, Given);
  } catch (const Trap &) {
    throw trapError();
  }

  void copy(const region &From, const region &To) override { copyElements(From, To); }
  void wait() override {}

  std::int64_t read(const region &Value) override {
    std::int64_t Number = 0;
    std::memcpy(&Number, Value.data, Value.element_size);
    return Number;
  }

  void runAllSteps(Arguments Given) {
    Variables State(Plan, Given, Arrays, [&](std::uint64_t Bytes) { return allocate(Bytes); });
    auto Run = [&](const Block &Part) {
      State.enter(Part, Sizes);
      runBlock(Part, State.arguments());
    };
    walkOnHost(Plan, State, {Run, copyElements, [&](const region &Value) { return read(Value); }});
  }

  /// Nothing is written before all memory is there.
  void runBlock(const Block &Part, Arguments Given) {
    place(Part);
    runStages(Part.Stages, Given);
  }

  void runStages(Range Stages, Arguments Given) {
    std::size_t AllWords = 0;
    for (const std::uint32_t I : Stages.numbers())
      AllWords += Plan.CpuStages[I].Words;
    Words.resize(AllWords);
    Choices.clear();
    std::uint64_t *Next = Words.data(), ScratchBytes = 0, OwnBytes = 0;
    for (const std::uint32_t I : Stages.numbers()) {
      const StageCall &Call =
          Choices
              .emplace_back(Code.choose(I, {Sizes, Addresses, 0}, {Next, Plan.CpuStages[I].Words}))
              .Call;
      Next += Plan.CpuStages[I].Words;
      ScratchBytes = std::max(ScratchBytes, Call.ScratchBytes);
      OwnBytes = std::max(OwnBytes,
                          seatBytesOf(Call) * std::min<std::uint64_t>(Call.Blocks, threadCount()));
    }
    const Workspace Scratch(ScratchBytes), Own(OwnBytes);

    Next = Words.data();
    for (const std::uint32_t I : Stages.numbers()) {
      Next[ScratchWord] = addressOf(Scratch.data());
      for (const auto &[Index, Word] : Plan.CpuStages[I].Values)
        std::memcpy(Next + Word, Given[Index].value, Plan.parameter(Index).Element.Bytes);
      runPasses(Choices[I - Stages.First], Next, Own.data());
      Next += Plan.CpuStages[I].Words;
    }
  }

  /// Neighbouring threads share no cache line, nor the one that a prefetcher takes along.
  static std::uint64_t seatBytesOf(const StageCall &Call) { return roundUp(Call.ThreadBytes, 128); }

  void runPasses(const MachineCode::Choice &Chosen, std::uint64_t *OwnWords, std::byte *Own) const {
    const StageCall &Call = Chosen.Call;
    for (std::uint64_t Pass = 0; Call.Blocks > 0 && Pass < Call.Passes; ++Pass) {
      OwnWords[PassWord] = Pass;
      const std::uint64_t Count = Call.Blocks - (Pass + 1 == Call.Passes ? Call.IdleInLastPass : 0);
      const std::optional<Stop> Why = runBlocks(
          static_cast<std::int64_t>(Count), Call.Turn, [&](std::int64_t Index, unsigned Seat) {
            Chosen.Function(OwnWords, Index, Own + Seat * seatBytesOf(Call));
          });
      if (!Why)
        continue;
      if (static_cast<std::size_t>(Why->Site) >= Plan.Sites.size())
        throw Trap{}; // NOLINT(bugprone-std-exception-baseclass): it never leaves this file
      const auto &[What, Where] = Plan.Sites[Why->Site];
      throw makeFault(What, {&Why->A, 1}, {&Why->B, 1}, lineOf(Where));
    }
  }

  std::uint64_t placeBuffer(const Block &Part, std::uint32_t Index) {
    const Buffer &B = Plan.Buffers[Index];
    if (B.Kind == BufferKind::Window)
      return 0;
    if (B.Kind == BufferKind::Parameter)
      return addressOf(Arrays[B.Index].data);
    if (B.Kind == BufferKind::ValueResult)
      return addressOf(isLength(B, Results) ? Lengths.emplace_back(B.ElementBytes).data()
                                            : slotOf(B, Results).value);
    region Layout = layoutOf(B, Sizes);
    if (B.Kind == BufferKind::Temporary) {
      const std::optional Spare =
          findSpareTemporary(Plan, Part.Buffers.First, Index, Sizes, Addresses);
      return Spare ? *Spare : addressOf(Temporaries.emplace_back(rangeOf(Layout).size()).data());
    }
    detail::result &Slot = slotOf(B, Results);
    if (Caller)
      Layout.data = Caller->result(B.Index, Layout);
    else if (Layout.size() > 0)
      Layout.data = allocateHostArray(Layout);
    return addressOf((Slot.array = Layout).data);
  }

  const Image &Plan;
  const MachineCode &Code;
  const std::span<detail::result> Results;
  Lender *const Caller;
  std::vector<std::uint64_t> Words;
  std::vector<MachineCode::Choice> Choices;
  std::vector<Workspace> Held, Temporaries, Lengths;
};

} // namespace

error trapError() {
  return {errc::driver, "it trapped: an assertion failed, or a function left its domain"};
}

bool runMachineCode(const Image &Plan, const MachineCode &Code, const Origin &Source,
                    Arguments Given, std::span<detail::result> Results, Lender *Caller,
                    const Director *Other) try {
  Runner(Plan, Code, Results, Caller).launch(Source, Given, Other);
  return true;
} catch (const Trap &) {
  return false;
}

} // namespace axle::runtime
