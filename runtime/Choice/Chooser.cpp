#include "Chooser.h"

namespace axle::runtime {

StageCall Chooser::choose(const format::Stage &Stage, const LaunchFacts &Facts,
                          std::span<std::uint64_t> Words) {
  for (const auto &[Buffer, ElementBytes, Offset, Word] : Stage.Addresses)
    Words[Word] = (Buffer == format::NoBuffer ? 0 : Facts.Addresses[Buffer]) +
                  static_cast<std::uint64_t>(Facts.Sizes[Offset]) * ElementBytes;
  for (const auto &[Size, Word] : Stage.Sizes)
    Words[Word] = Facts.Sizes[Size];
  const StageCall Call = chooseVariant(Stage, Facts, Words);
  Words[format::BlocksWord] = Call.Blocks;
  return Call;
}

} // namespace axle::runtime
