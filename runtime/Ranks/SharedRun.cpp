// Ranks vote only where they must: on a new schedule, which may need memory for messages, and where
// the data decides the way. So the rounds of a counted loop wait for nothing but their neighbours.
#include "SharedRun.h"

#include "Control/HostWalk.h"
#include "Memory/Strides.h"

#include <thread>

using namespace axle::format;

namespace axle::runtime {
namespace {

/// After so many, a vote ends a loop in which a rank has failed.
constexpr unsigned MostBlocksBetweenVotes = 64;

class SharedRun {
public:
  SharedRun(const SharedLaunch &Launch, Worker &Device)
      : Launch(Launch), Plan(Launch.Plan), All(Launch.All), OwnRank(All.Group.own),
        Kept(*All.Group.kept.get()), Device(Device),
        State(Plan, Launch.Given, Device.Arrays, [this](std::uint64_t Bytes) {
          std::uint64_t Address = 0;
          attempt([&] { Address = this->Device.allocate(Bytes); });
          return Address;
        }) {}

  void run() {
    connect();
    const std::vector<region> AsGiven = Device.Arrays;
    const std::vector<std::size_t> Moved = alignArguments();
    if (Plan.Steps.empty())
      runBlock(Plan.firstBlock());
    else
      walkOnHost(
          Plan, State,
          {[&](const Block &Part) { runBlock(Part); },
           [&](const region &From, const region &To) { attempt([&] { Device.copy(From, To); }); },
           [&](const region &Value) { return decide(Value); }});
    for (const std::size_t I : Moved)
      if (isWritten(Plan.Parameters[I]))
        move(I, AsGiven[I], /*IsBack=*/true);
    settle();
  }

private:
  template <typename Work> void attempt(const Work &Do) {
    All.attempt([&] { Launch.Source.blaming(Do); });
  }

  void connect() {
    if (Kept.Mail)
      return;
    Kept.Queue = Launch.Queue;
    Kept.Mail = linkByNccl(All, Launch.Queue);
    if (Kept.Mail)
      return;
    attempt([&] { Kept.Mail = linkByMpi(All.Group, Launch.Queue); });
    All.vote();
  }

  /// A device that waits for a rank which has failed would never be done, so ask in the meantime.
  void drainLink() {
    for (bool IsAnyBusy = Kept.Mail->blocksDevice(); IsAnyBusy; std::this_thread::yield()) {
      bool IsBusy = false;
      All.attempt([&] { IsBusy = Kept.Mail->isBusy(); });
      IsAnyBusy = std::ranges::count(All.vote(IsBusy), 1) > 0;
    }
  }

  void settle() {
    drainLink();
    All.attempt([&] { Device.wait(); });
  }

  std::int64_t vote(std::int64_t Own = 0) {
    BlocksSinceVote = 0;
    return All.vote(Own).front();
  }

  /// All go the first rank's way, even if their atomic sums have rounded differently.
  std::int64_t decide(const region &Value) {
    drainLink();
    std::int64_t Own = 0;
    All.attempt([&] { Own = Device.read(Value); });
    return vote(Own);
  }

  // Arguments with as many rows must be split alike.

  std::vector<std::size_t> alignArguments() {
    std::vector<std::size_t> Moved;
    for (std::size_t I = 0; I < Launch.Given.size(); ++I) {
      if (!Plan.Parameters[I].IsSplit)
        continue;
      const Partition Wanted = Launch.Layout.ofRows(Launch.Given[I].whole_rows);
      if (Wanted == Launch.Layout.ofArgument(I))
        continue;
      region Aligned = Device.Arrays[I];
      Aligned.extents[0] = Wanted.of(OwnRank).count();
      attempt([&] {
        Aligned = region::row_major(nullptr, Aligned.element_size, Aligned.rank, Aligned.extents);
        Aligned.data = pointerTo(Device.allocate(rangeOf(Aligned).size()));
      });
      move(I, Aligned, /*IsBack=*/false);
      Moved.push_back(I);
    }
    return Moved;
  }

  void move(std::size_t Index, const region &To, bool IsBack) {
    const Partition Own = Launch.Layout.ofArgument(Index),
                    Aligned = Launch.Layout.ofRows(Launch.Given[Index].whole_rows);
    region Row = To;
    Row.extents[0] = 1;
    const Exchange Rows = redistribution(IsBack ? Aligned : Own, IsBack ? Own : Aligned,
                                         Row.size() * Row.element_size, OwnRank);
    reserveMail(Rows.MailBytes);
    const std::uint64_t From = addressOf(std::exchange(Device.Arrays[Index], To).data);
    exchange(Rows, {{&From, 1}, addressOf(To.data)}, [] {});
  }

  // Copies and messages.

  struct Memory {
    std::span<const std::uint64_t> Buffers;
    std::uint64_t Staging;
  };

  std::uint64_t locate(const Place &At, const Memory &Within) const {
    return At.Offset + (At.Buffer == Place::Mail      ? addressOf(Kept.Mail->Mail)
                        : At.Buffer == Place::Staging ? Within.Staging
                                                      : Within.Buffers[At.Buffer]);
  }

  void copy(const std::vector<Copy> &Copies, const Memory &Within) {
    for (const Copy &Each : Copies) {
      auto Bytes = [&](const Place &At) {
        return region{
            pointerTo(locate(At, Within)), 1, 2, {Each.Count, Each.Bytes}, {At.Stride, 1}};
      };
      attempt([&] { Device.copy(Bytes(Each.From), Bytes(Each.To)); });
    }
  }

  void reserveMail(std::int64_t Bytes) {
    settle();
    attempt([&] { Kept.Mail->reserve(Bytes); });
    vote();
  }

  template <typename Work>
  void exchange(const Exchange &What, const Memory &Within, const Work &Meanwhile) {
    const bool Communicates = What.hasMessages() || What.BytesForAll > 0;
    copy(What.Before, Within);
    if (Communicates)
      All.insist([&] { Kept.Mail->start(What); });
    Meanwhile();
    if (Communicates)
      All.insist([&] { Kept.Mail->finish(What); });
    copy(What.After, Within);
  }

  // Blocks.

  const Schedule &scheduleOf(const Block &Part) {
    // The checks see only what all ranks have alike, so all throw or none.
    evaluateSizes(Plan, Part, State.arguments(), Device.Arrays, Device.Sizes);
    Schedule::findKey(Plan, Part, Device.Sizes, Launch.Layout, Key);
    auto &[LastKey, Last] = Kept.Schedules[{&Plan, Part.Stages.First, Part.Buffers.First}];
    if (LastKey != Key) {
      LastKey = Key;
      attempt([&] { Last = Schedule(Plan, Part, Device.Sizes, Launch.Layout, OwnRank); });
      reserveMail(Last.MailBytes);
    } else if (++BlocksSinceVote >= MostBlocksBetweenVotes) {
      settle();
      vote();
    }
    return Last;
  }

  void runBlock(const Block &Part) {
    const Schedule &Work = scheduleOf(Part);
    attempt([&] {
      setFacts(Part, Work, {});
      State.enter(Part, Device.Sizes);
      Device.place(Part);
      if (Work.StagingBytes > StagingBytes) {
        StagingBytes = std::max(Work.StagingBytes, 2 * StagingBytes);
        Staging = Device.allocate(StagingBytes);
      }
    });
    for (const std::uint32_t Index : Part.Buffers.numbers())
      if (const Buffer &B = Plan.Buffers[Index];
          B.Kind == BufferKind::ArrayResult && B.Lies == Spread::Whole)
        Launch.WholeResults.push_back(B.Index);

    const Memory Within{Device.Addresses, Staging};
    for (const std::uint32_t Index : Part.Stages.numbers()) {
      const StageSchedule &S = Work.Stages[Index - Part.Stages.First];
      auto RunPieces = [&](bool ThatWait) {
        for (const Piece &Each : S.Pieces)
          if (Each.WaitsForOthers == ThatWait)
            attempt([&] { runPiece(Part, Work, {Index, &Each}, Within); });
      };
      exchange(S.Halos, Within, [&] { RunPieces(false); });
      RunPieces(true);
      copy(S.WrittenCopies, Within);
      exchange(S.Partials, Within, [] {});
    }
  }

  struct Running {
    std::uint32_t Stage = UINT32_MAX;
    const Piece *Current = nullptr;
  };

  void runPiece(const Block &Part, const Schedule &Work, Running Now, const Memory &Within) {
    const std::vector<Window> &Windows = Plan.Splits[Now.Stage].Windows;
    for (std::size_t I = 0; I < Windows.size(); ++I)
      Device.Addresses[Windows[I].Buffer] = locate(Now.Current->Windows[I].Memory, Within);
    setFacts(Part, Work, Now);
    evaluateSizes(Plan, {Part.Sizes, {}, {}, {}}, State.arguments(), Device.Arrays, Device.Sizes);
    Device.runStage(Now.Stage, State.arguments());
  }

  void setFacts(const Block &Part, const Schedule &Work, Running Now) {
    auto OfPiece = [&](std::uint32_t Stage, PieceFact What) -> std::int64_t {
      const StageSchedule &S = Work.Stages[Stage - Part.Stages.First];
      if (What == PieceFact::Total || S.Pieces.empty())
        return What == PieceFact::Total ? S.AllPieces : 0;
      const Piece &Own = Stage == Now.Stage ? *Now.Current : S.Pieces.front();
      return What == PieceFact::First   ? Own.Places.First
             : What == PieceFact::Count ? Own.Places.count()
                                        : Own.Number;
    };
    auto RowsOf = [&](std::uint32_t Buffer) {
      for (std::size_t I = 0; Now.Current && I < Now.Current->Windows.size(); ++I)
        if (Plan.Splits[Now.Stage].Windows[I].Buffer == Buffer)
          return Now.Current->Windows[I].Numbers;
      return Work.OwnRows[Buffer - Part.Buffers.First];
    };
    for (const SizeId Id : Part.Sizes.numbers())
      if (const Size &Leaf = Plan.Sizes[Id]; Leaf.Op == SizeOp::OfPiece)
        Device.Sizes[Id] = OfPiece(Leaf.A, static_cast<PieceFact>(Leaf.B));
      else if (Leaf.Op == SizeOp::OfShard)
        Device.Sizes[Id] = static_cast<ShardFact>(Leaf.B) == ShardFact::First
                               ? RowsOf(Leaf.A).First
                               : RowsOf(Leaf.A).count();
  }

  const SharedLaunch &Launch;
  const Image &Plan;
  Agreement &All;
  const int OwnRank;
  detail::ranks_state &Kept;
  Worker &Device;
  Variables State;
  std::vector<std::int64_t> Key;
  std::uint64_t Staging = 0;
  std::int64_t StagingBytes = 0;
  unsigned BlocksSinceVote = 0;
};

} // namespace

void runOnRanks(const SharedLaunch &Launch, Worker &Device) {
  auto &Kept = Launch.All.Group.kept;
  if (!Kept.get())
    Kept = std::remove_reference_t<decltype(Kept)>(new detail::ranks_state);
  if (Kept.get()->Mail && Kept.get()->Queue != Launch.Queue)
    throw error(errc::argument, "earlier launches on this communicator ran on another GPU");
  agreeOnLaunch(Launch, /*IsReference=*/false);
  try {
    SharedRun(Launch, Device).run();
  } catch (const SharedFailure &) {
    // Before the launch frees its memory, for which the device must not be waiting for another
    // rank.
    Kept = {};
    throw;
  }
}

} // namespace axle::runtime

void axle::detail::destroy_ranks_state(ranks_state *State) noexcept { delete State; }
