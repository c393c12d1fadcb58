// Machine code for the host's processor, and what it may ask of the runtime.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace axle::format {

/// The levels 1, 3 and 4 of x86-64.
enum class InstructionSet : std::uint8_t { Baseline, Avx2, Avx512 };
inline constexpr std::string_view InstructionSetNames[] = {"baseline", "avx2", "avx512"};

/// The loader adds a symbol's address to the 64-bit word at `Offset`. Without a name it is the
/// code's own. Any other is a service, or a function of libc, libm or libmvec. Those of libmvec may
/// be missing, and are then 0.
struct Fixup {
  std::uint32_t Offset = 0;
  std::string Symbol;
};

/// A kernel's instructions and constants, to be put at the start of a page.
struct CpuCode {
  InstructionSet Needs = InstructionSet::Baseline;
  std::string Bytes;
  std::vector<Fixup> Fixups;
  /// Where the `BlockFunction` of each variant starts, stage by stage.
  std::vector<std::uint32_t> Entries;
};

/// `Own` is the running thread's memory, with any contents. It and the scratch are aligned to 64.
using BlockFunction = void (*)(const std::uint64_t *Words, std::int64_t Block, void *Own);

/// Whether the first element comes before the second.
using Comparator = std::int32_t (*)(const std::uint64_t *Words, const void *A, const void *B);

namespace service {

/// `(i32 site, i64 a, i64 b)` Ends the launch, since that rule is broken.
inline constexpr std::string_view Fault = "axle.fault";
/// `()` Ends the launch, since the user's code has failed.
inline constexpr std::string_view Trap = "axle.trap";
/// `(i64 block)` Waits until the block before it has ended its turn. The variant's `Turn` must be
/// 1, or all its blocks.
inline constexpr std::string_view AwaitTurn = "axle.await_turn";
/// `(i64 block)`
inline constexpr std::string_view EndTurn = "axle.end_turn";
/// `(ptr numbers, i64 count, i64 words, i64 first, i64 end)` Puts unsigned numbers of up to
/// `MostSortedWords` 32-bit words in order, at least from place `first` to `end`.
inline constexpr std::string_view Sort = "axle.sort";
inline constexpr unsigned MostSortedWords = 6;
/// `(ptr elements, ptr spare, i64 count, i64 bytes, Comparator, ptr words)` A stable sort.
inline constexpr std::string_view SortBy = "axle.sort_by";

} // namespace service

} // namespace axle::format
