#include "Runner.h"

#include "Blocks.h"
#include "Control/Variables.h"
#include "Errors/Faults.h"
#include "Memory/HostArrays.h"
#include "Profile/Profile.h"
#include "Workspace.h"

#include <algorithm>
#include <cstring>

using namespace axle::format;

namespace axle::runtime {
namespace {

struct Trap {};

class Runner {
public:
  Runner(const Image &Plan, const MachineCode &Code, std::span<detail::result> Results,
         Lender *Caller)
      : Plan(Plan), Code(Code), Results(Results), Caller(Caller), Addresses(Plan.Buffers.size()) {}

  void launch(const Origin &Source, Arguments Given) {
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
    if (Plan.Steps.empty())
      runBlock(Plan.firstBlock(), Given);
    else
      runAllSteps(Given);
    for (const Workspace &Length : Lengths)
      shorten(Results, *reinterpret_cast<const detail::result_length *>(Length.data()));
  }

private:
  void runAllSteps(Arguments Given) {
    std::vector<Workspace> Held;
    Variables State(Plan, Given, Arrays, [&](std::uint64_t Bytes) {
      return addressOf(Held.emplace_back(Bytes).data());
    });
    const Variables::Binding AtFirst = State.binding();
    auto GiveBack = [&] {
      State.forgetOwn();
      State.restore(AtFirst, copyElements);
    };
    try {
      runSteps(Plan.Steps, State);
    } catch (...) {
      GiveBack();
      throw;
    }
    GiveBack();
  }

  void runSteps(std::span<const Step> Steps, Variables &State) {
    auto Holds = [&](const Step &S) {
      return S.IsOnDevice ? *State.array(S.Subject).data != std::byte{0} : State.advance(S);
    };
    for (const Step &S : Steps)
      switch (S.Kind) {
      case StepKind::Run:
        State.enter(Plan.Blocks[S.Subject], Sizes);
        runBlock(Plan.Blocks[S.Subject], State.arguments());
        break;
      case StepKind::Swap:
        State.swap(S.Subject, S.Other);
        break;
      case StepKind::Copy:
        State.reshape(S.Other, State.array(S.Subject));
        copyElements(State.array(S.Subject), State.array(S.Other));
        break;
      case StepKind::Fetch:
        std::memcpy(&State.integer(S.Other), State.array(S.Subject).data, sizeof(std::int64_t));
        break;
      case StepKind::If:
        if (Holds(S))
          runSteps(S.Body, State);
        break;
      case StepKind::Loop:
        State.assign(S.Starts, State.evaluate(S));
        do
          runSteps(S.Body, State);
        while (Holds(S));
        break;
      }
  }

  /// Nothing is written before all memory is there.
  void runBlock(const Block &Part, Arguments Given) {
    std::vector<Workspace> Temporaries;
    for (const std::uint32_t I : Part.Buffers.numbers())
      Addresses[I] = place(Part, I, Temporaries);

    std::size_t AllWords = 0;
    for (const std::uint32_t I : Part.Stages.numbers())
      AllWords += Plan.CpuStages[I].Words;
    Words.resize(AllWords);
    Choices.clear();
    std::uint64_t *Next = Words.data(), ScratchBytes = 0, OwnBytes = 0;
    for (const std::uint32_t I : Part.Stages.numbers()) {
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
    for (const std::uint32_t I : Part.Stages.numbers()) {
      Next[ScratchWord] = addressOf(Scratch.data());
      for (const auto &[Index, Word] : Plan.CpuStages[I].Values)
        std::memcpy(Next + Word, Given[Index].value, Plan.parameter(Index).Element.Bytes);
      runStage(Choices[I - Part.Stages.First], Next, Own.data());
      Next += Plan.CpuStages[I].Words;
    }
  }

  /// Neighbouring threads share no cache line, nor the one that a prefetcher takes along.
  static std::uint64_t seatBytesOf(const StageCall &Call) {
    constexpr std::uint64_t Unit = 128;
    return (Call.ThreadBytes + Unit - 1) / Unit * Unit;
  }

  void runStage(const MachineCode::Choice &Chosen, std::uint64_t *OwnWords, std::byte *Own) const {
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
      throw makeFault(What, {&Why->A, 1}, {&Why->B, 1},
                      {Where.File.c_str(), static_cast<int>(Where.Line)});
    }
  }

  std::uint64_t place(const Block &Part, std::uint32_t Index, std::vector<Workspace> &Temporaries) {
    const Buffer &B = Plan.Buffers[Index];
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
  std::vector<region> Arrays;
  std::vector<std::int64_t> Sizes;
  std::vector<std::uint64_t> Addresses, Words;
  std::vector<MachineCode::Choice> Choices;
  std::vector<Workspace> Lengths;
};

} // namespace

bool runMachineCode(const Image &Plan, const MachineCode &Code, const Origin &Source,
                    Arguments Given, std::span<detail::result> Results, Lender *Caller) try {
  Runner(Plan, Code, Results, Caller).launch(Source, Given);
  return true;
} catch (const Trap &) {
  return false;
}

} // namespace axle::runtime
