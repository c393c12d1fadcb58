// Picks the variant of a stage along an axis from the number, length and direction of its lines.
// The thresholds were measured on an H100, but do not depend on the GPU, so neither do the results.

#include "Choices.h"

#include <bit>
#include <optional>

namespace axle::format1 {
namespace {

constexpr std::uint64_t MostSteps = 512; // bounds each thread's chain of additions

/// How the threads of a general variant would share the lines.
struct Teams {
  std::uint64_t Spacing, Size, LineBlocks, Steps, Parts;
};

class AxisChooser {
public:
  AxisChooser(const format1::Stage &Stage, IndexSpace &Space, std::uint64_t Length,
              std::span<std::uint64_t> Words)
      : Stage(Stage), Space(Space), Words(Words), Length(Length), Lines(Space.count()),
        HasRows(Space.hasRows()),
        StoresElements(std::ranges::any_of(
            Stage.Operands, [](const Operand &O) { return O.IsWritten && O.IsVector; })) {}

  StageCall choose() {
    const Variant *General = variantFor(Stage, Layout::Vector);
    if (!General || !HasRows || !Space.allowsVectors(General->VectorWidth))
      General = variantFor(Stage, Layout::Strided);
    const Teams Shared = formTeams(*General);
    const Variant *Resident =
        General->Suits == Layout::Vector ? variantFor(Stage, Layout::Resident) : nullptr;

    if (const Variant *Blocked = variantFor(Stage, Layout::Blocked);
        Blocked && HasRows && Length >= 512 && Lines >= 4096)
      return blocked(*Blocked);
    if (const Variant *Short = variantFor(Stage, Layout::Short);
        Short && (HasRows ? General->Suits != Layout::Vector || Length < 16 : Length < 8) &&
        fits(*Short))
      return shortLines(*Short);
    if (const Variant *Columns = variantFor(Stage, Layout::Columns);
        Columns && !HasRows && Length > 0 && Space.allowsVectorsOfLines(Columns->VectorWidth))
      if (const std::optional<StageCall> Call = columns(*Columns))
        return *Call;
    // The general variant reads its parts twice to scan them, and idles lanes on few columns.
    if (const Variant *Long = variantFor(Stage, Layout::Long);
        Long &&
        (HasRows ? StoresElements && Shared.Parts > 1
                 : StoresElements || Space.neighbours() <= 256) &&
        fills(*Long))
      return longLines(*Long);
    return inTeams(Resident && Shared.Steps == 1 ? *Resident : *General, Shared);
  }

private:
  StageCall blocked(const Variant &Blocked) const {
    StageCall Call = callOf(Stage, Blocked);
    Call.Blocks = divideCeil(Lines, Blocked.Threads / WarpSize * Blocked.Items);
    return Call;
  }

  /// Nothing, if the groups that share their rows among blocks would outnumber the counters.
  std::optional<StageCall> columns(const Variant &Columns) {
    constexpr std::uint64_t WantedBlocks = 1024, LeastSteps = 4;
    const std::uint64_t Threads = Columns.Threads, Rows = Columns.Items / Columns.VectorWidth;
    const std::uint64_t Vectors = Lines / Columns.VectorWidth;
    // A warp's worth side by side, or more if the columns are too short to keep a team busy.
    const std::uint64_t Most =
        std::max(std::bit_floor(Threads / divideCeil(Length, Rows * LeastSteps)), WarpSize);
    const std::uint64_t Across = std::min(Vectors, Most), Groups = divideCeil(Vectors, Across);
    const std::uint64_t Steps = Length / (Threads / Across * Rows);
    const std::uint64_t ForSpeed = std::min(divideCeil(WantedBlocks, Groups), Steps / LeastSteps);
    const std::uint64_t Parts =
        std::max({ForSpeed, divideCeil(Steps, MostSteps), std::uint64_t{1}});
    if ((Parts > 1 && Groups > ArenaCounters) || Groups * Parts > INT32_MAX)
      return std::nullopt;
    Words[AcrossWord] = Across;
    Words[TilesWord] = Groups;
    Words[PartsWord] = Parts;
    StageCall Call = callOf(Stage, Columns);
    Call.Blocks = Groups * Parts;
    if (Parts > 1) {
      Call.ScratchBytes = Lines * Parts * Stage.AccumulatorBytes;
      Call.ArenaBytes = ArenaCounterBytes;
    }
    return Call;
  }

  /// Whether a block holds a whole line, and has enough neighbouring ones for half its threads.
  bool fits(const Variant &Short) const {
    const std::uint64_t Runs = divideCeil(Length, Short.Items);
    return Runs <= (Space.linesDiffer() ? Short.Threads : 1) &&
           Runs * Space.neighbours() >= Short.Threads / 2;
  }

  StageCall shortLines(const Variant &Short) {
    constexpr std::uint64_t WantedBlocks = 1024;
    const std::uint64_t Runs = divideCeil(Length, Short.Items);
    const std::uint64_t RunLength = divideCeil(Length, Runs) | 1, AtOnce = Short.Threads / Runs;
    const std::uint64_t Rounds = std::clamp<std::uint64_t>(
        std::min(Lines / WantedBlocks, Space.neighbours()) / AtOnce, 1, Short.Items / RunLength);
    Words[PartsWord] = Runs;
    Words[TilesWord] = RunLength;
    Words[AcrossWord] = HasRows ? std::min<std::uint64_t>(Length, Short.Threads) : 1;
    StageCall Call = callOf(Stage, Short);
    Call.Blocks = Space.groupLines(AtOnce * Rounds);
    return Call;
  }

  /// Whether at least a quarter of a tile would be in use.
  bool fills(const Variant &Long) const {
    return Length > Long.Items / 2 &&
           Length * (HasRows ? 1 : Space.neighbours()) >= Long.Threads * Long.Items / 4;
  }

  /// The fewer they are, the less a tile has to learn from the tree. But where they start in the
  /// middle of a sector, a narrow strip wastes much of what it moves.
  std::uint64_t columnsAbreast(const Variant &Long) const {
    constexpr std::uint64_t Sector = 8;
    const std::uint64_t Columns = Space.neighbours();
    const std::uint64_t Least = !StoresElements ? 128 : Columns % Sector == 0 ? 32 : 64;
    const std::uint64_t Filling =
        Long.Threads / divideCeil(Length, Long.Items) / WarpSize * WarpSize;
    const std::uint64_t Most = std::min<std::uint64_t>(std::max(Least, Filling), Long.Threads);
    const std::uint64_t Even = divideCeil(Columns, divideCeil(Columns, Most));
    return std::min(Columns, divideCeil(Even, Sector) * Sector);
  }

  StageCall longLines(const Variant &Long) {
    const std::uint64_t Abreast = HasRows ? 1 : columnsAbreast(Long);
    const std::uint64_t Groups = Space.groupLines(Abreast);
    const std::uint64_t Parts = divideCeil(Length, Long.Threads / Abreast * Long.Items);
    Words[AcrossWord] = Abreast;
    Words[TilesWord] = Groups;
    Words[PartsWord] = Parts;
    StageCall Call = callOf(Stage, Long);
    Call.Blocks = Groups * Parts;
    if (Parts > 1)
      Call.ArenaBytes = ArenaCounterBytes + treeNodes(Parts, Stage.TreeRadixBits) * Groups *
                                                inWholeSectors(Abreast * Stage.LineSlotBytes);
    return Call;
  }

  /// Into how many parts to cut each line. More blocks fill the GPU, but a stage that stores its
  /// elements then reads them once for each phase.
  std::uint64_t partsOfLine(std::uint64_t LineBlocks, std::uint64_t Steps) const {
    constexpr std::uint64_t WantedBlocks = 8192, MostParts = 1024, LeastSteps = 4;
    const bool IsEnough = LineBlocks >= (StoresElements ? 384 : 2048);
    const std::uint64_t ForSpeed =
        IsEnough ? 1
                 : std::min({divideCeil(WantedBlocks, LineBlocks), Steps / LeastSteps, MostParts});
    return std::max({ForSpeed, divideCeil(Steps, MostSteps), std::uint64_t{1}});
  }

  Teams formTeams(const Variant &General) const {
    // Columns lie side by side in the lanes: a sector's worth if they are few, and a block's if
    // they are very many, or if a team would have to scan them.
    const std::uint64_t Threads = General.Threads;
    const std::uint64_t Abreast = Lines <= 256                             ? 8
                                  : Lines < (1 << 17) && !Stage.KeepsOrder ? WarpSize
                                                                           : Threads;
    Teams Shared{};
    Shared.Spacing = HasRows ? 1 : std::min(std::bit_ceil(Lines), std::min(Abreast, Threads));
    Shared.Size =
        std::min(Threads / Shared.Spacing, std::bit_ceil(divideCeil(Length, General.Items)));
    Shared.LineBlocks = divideCeil(Lines, Threads / Shared.Size);
    Shared.Steps = std::max<std::uint64_t>(divideCeil(Length, Shared.Size * General.Items), 1);
    Shared.Parts = divideCeil(
        Shared.Steps, divideCeil(Shared.Steps, partsOfLine(Shared.LineBlocks, Shared.Steps)));
    return Shared;
  }

  StageCall inTeams(const Variant &Chosen, const Teams &Shared) {
    Words[TilesWord] = divideCeil(Shared.Steps, Shared.Parts);
    Words[PartsWord] = Shared.Parts;
    Words[TeamBitsWord] = std::countr_zero(Shared.Size);
    Words[SpacingBitsWord] = std::countr_zero(Shared.Spacing);
    StageCall Call = callOf(Stage, Chosen);
    Call.Blocks = Shared.LineBlocks * Shared.Parts;
    if (Shared.Parts > 1) {
      Call.Passes = Stage.Phases + 1;
      Call.IdleInLastPass = Stage.OnlyLinesHaveResults ? Call.Blocks - Shared.LineBlocks : 0;
      Call.ScratchBytes = Lines * Shared.Parts * Stage.AccumulatorBytes;
    }
    return Call;
  }

  const format1::Stage &Stage;
  IndexSpace &Space;
  const std::span<std::uint64_t> Words;
  const std::uint64_t Length, Lines;
  const bool HasRows, StoresElements;
};

} // namespace

StageCall chooseAlongAxis(const format1::Stage &Stage, IndexSpace &Space, std::uint64_t Length,
                          std::span<std::uint64_t> Words) {
  Words[LengthWord] = Length;
  if (Space.count() == 0 || (Length == 0 && !Stage.HasEpilogue))
    return {};
  return AxisChooser(Stage, Space, Length, Words).choose();
}

} // namespace axle::format1
