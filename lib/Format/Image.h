// The compiler's output as data: the schema at which the compiler and the runtime meet.
//
// Stored modules hold these structs. The numbers of enumerators and the default values of fields
// are part of the format, and Fields.h has the fields' tags.
#pragma once

#include "CpuCode.h"
#include "Splits.h"

#include <axle/detail/protocol.h>

#include <array>
#include <ranges>
#include <string>
#include <string_view>

namespace axle::format {

using Access = detail::access;
using Fault = detail::fault;

struct SourceLine {
  std::string File;
  std::uint32_t Line = 0;
};

/// Tested on the host, in order, before anything is written.
struct Check {
  Fault What = Fault::shape_mismatch;
  /// The launch fails if this is 0. For `too_many_elements` it is ignored: the launch fails if the
  /// product of `First` reaches 2^55.
  SizeId Holds = 0;
  /// What the message shows: two shapes, or up to one number each.
  Shape First, Second;
  SourceLine Where;
};

/// A rule that is tested on the device.
struct FaultSite {
  Fault What = Fault::element_index;
  SourceLine Where;
};

/// Zeroed memory that the host can read. The first thread that breaks a rule fills it in.
struct FaultRecord {
  std::uint64_t Site; // the launch's `FirstSiteWord`, which is not 0, plus an index into `Sites`
  std::int64_t A, B;
};

/// With its size, this tells what a type's bytes mean. An enumeration has its underlying type's.
enum class TypeCode : std::uint8_t {
  Opaque,
  Bool,
  Signed,
  Unsigned,
  Float,
  BFloat,
  Complex,
  Struct,
  Union,
  Pointer,
};

struct Field;

struct Type {
  /// As Clang has it without aliases or `const`: "unsigned long", "axle::half", "geo::Point".
  std::string Spelling;
  std::uint32_t Bytes = 0;
  TypeCode Code = TypeCode::Opaque;
  bool IsEnum = false;
  std::uint32_t Alignment = 1;
  /// Of a struct or a union, with those of its bases first.
  std::vector<Field> Fields;
};

struct Field {
  std::string Name;
  Type Element;
  std::uint32_t Offset = 0;
  std::vector<std::uint32_t> Extents{}; // if it is a built-in array
  /// A bit-field has this many bits, from `FirstBit` of the byte at `Offset` on.
  std::uint32_t Bits = 0, FirstBit = 0;
};

struct Parameter {
  std::string Name;
  Type Element; // or the value's
  Access Use = Access::value;
  std::uint32_t Rank = 0;
  bool IsOverwritten = false; // every element is written and none is read first
  bool IsSplit = false;       // among ranks. Each has its own rows, in row-major order
};

/// What a kernel returns, or one part of its tuple or pair. Its buffer has its shape.
struct ReturnValue {
  Type Element; // or the value's
  bool IsArray = false;
  std::uint32_t Rank = 0;
};

enum class BufferKind : std::uint8_t { Parameter, Temporary, ArrayResult, ValueResult, Window };

/// Device memory that stages read or write. All but parameters are row-major. Temporaries and
/// results are uninitialised, and aligned to 16 bytes.
struct Buffer {
  BufferKind Kind = BufferKind::Temporary;
  std::uint32_t Index = 0; // of the parameter, or among the results
  std::uint32_t ElementBytes = 0;
  Shape Extents;
  std::uint32_t FirstStage = 0, LastStage = 0; // between which a temporary is live
  bool MayEndEarly = false; // a result that a filter fills: the launch reports its true length
  /// Unless it is whole, its first extent counts only the rows that this rank holds.
  Spread Lies = Spread::Whole;
  SizeId WholeRows = 0;

  bool isResult() const {
    return Kind == BufferKind::ArrayResult || Kind == BufferKind::ValueResult;
  }
};

/// A GPU kernel takes one block of 64-bit words, which starts with these.
enum ParameterWord : std::uint8_t {
  FirstBlockWord, // the logical index of this launch's first block
  BlocksWord,     // logical blocks in the whole pass
  PassWord,       // counts up to `Variant::Passes`
  ScratchWord,    // memory for this stage alone, with any contents
  ArenaWord,      // per stream: zeroed once, then written only by kernels
  EpochWord,      // 1 to 2^32 - 1, and never used twice without zeroing the arena in between
  FaultRecordWord,
  FirstSiteWord,
  FirstFreeWord,
};

/// The arena starts with counters, which each kernel leaves at zero. What follows them is tagged
/// with an epoch.
inline constexpr std::uint32_t ArenaCounterBytes = 4096;

/// What fits in a GPU kernel's parameters.
inline constexpr std::uint32_t MaxWords = 4094;
inline constexpr std::uint32_t MaxCpuWords = 1 << 16;

inline constexpr std::uint32_t NoBuffer = UINT32_MAX;

/// The address of the element at `Offset` in a buffer, or with `NoBuffer` that number.
struct AddressWord {
  std::uint32_t Buffer = NoBuffer;
  std::uint32_t ElementBytes = 1;
  SizeId Offset = 0;
  std::uint32_t Word = 0;
};

struct SizeWord {
  SizeId Size = 0;
  std::uint32_t Word = 0;
};

/// A value parameter's bytes, copied whole into the block.
struct ValueWords {
  std::uint32_t Parameter = 0;
  std::uint32_t Word = 0;
};

/// Code for this target and later ones first waits for the grid before it in the stream, so it may
/// be launched to start before that has ended.
inline constexpr std::uint32_t FirstTargetToStartEarly = 90;
inline constexpr std::uint32_t FirstTargetWithClusters = 90;

/// One GPU kernel, or one `BlockFunction`, that can run a stage. Its sizes are steps of the stage's
/// program.
struct Variant {
  std::string Name; // of its form, as in "tiled"
  std::string Entry;
  std::uint32_t Threads = 0;
  std::uint32_t SharedBytes = 0; // dynamic
  SizeId Applies = 0;            // whether it would be right
  SizeId IsPreferred = 0;        // whether it would also be faster than those after it
  SizeId Blocks = 0;             // 0 if there is nothing to do; may exceed what one grid can hold
  SizeId Passes = 0;             // launches of all blocks, each with an epoch of its own
  SizeId IdleInLastPass = 0;     // the last so many blocks, which are then left out
  SizeId ScratchBytes = 0, ArenaBytes = 0;
  SizeId MoreSharedBytes = 0;
  SizeId ClusterBlocks = 0; // if above 1, so many neighbouring blocks run at the same time
  // On the CPU.
  SizeId ThreadBytes = 0; // the running thread's own memory
  SizeId Turn = 0;        // if not 0, threads take so many blocks at a time, in order
  std::vector<SizeWord> Geometry{};
  /// One PTX module for each of `Image::Targets`, loaded on first use.
  std::vector<std::string> Ptx{};
  /// Likewise machine code, made from that PTX. A string is empty where there is none.
  std::vector<std::string> Cubins{};
};

/// One pass over memory. The first variant that applies and is preferred runs it.
struct Stage {
  SourceLine Where;
  std::uint32_t Words = 0; // in the largest parameter block
  // These use the kernel's sizes.
  Shape Extents;
  std::vector<AddressWord> Addresses;
  std::vector<SizeWord> Sizes;
  std::vector<ValueWords> Values;

  SizeProgram Program;
  std::vector<Variant> Variants;
  /// If not 0, this word holds null or the address of a byte. The stage does nothing if that is 0.
  std::uint32_t GuardWord = 0;
};

/// An `in` that needs no copy when its elements are exactly those of the output, in the same order.
struct SafeAlias {
  std::uint32_t In = 0, Out = 0;
};

/// Some neighbouring entries of a list.
struct Range {
  std::uint32_t First = 0, End = 0;

  auto numbers() const { return std::views::iota(First, End); }
};

/// A stretch of a kernel that has no loop or branch: its share of each of the image's lists.
struct Block {
  Range Sizes, Checks, Buffers, Stages;
};

enum class StepKind : std::uint8_t {
  Run,   // block `Subject`
  Swap,  // the arrays `Subject` and `Other` change buffers
  Copy,  // array `Subject` to `Other`
  Fetch, // waits, and sets the integer `Other` to the i64 in array `Subject`
  If,    // `Body`, if the condition holds
  Loop,  // `Body`, and again for as long as the condition holds
};

/// Steps name arrays and integers by their numbers as parameters.
struct Step {
  StepKind Kind = StepKind::Run;
  std::uint32_t Subject = 0, Other = 0;
  /// Whether the condition is the byte in array `Subject`, and not the size `Condition`.
  bool IsOnDevice = false;
  SizeProgram Sizes{};
  SizeId Condition = 0;
  /// The integers, in `Word`, that a loop on the host changes, with their sizes for the first round
  /// and for each next one.
  std::vector<SizeWord> Starts{}, Advances{};
  std::vector<Step> Body{};
  SourceLine Where{};
};

/// Calls `Visit` on each step, before those inside it.
template <typename Steps, typename Visitor> void forEachStep(Steps &&All, const Visitor &Visit) {
  for (auto &Each : All) {
    Visit(Each);
    forEachStep(Each.Body, Visit);
  }
}

/// What a runtime must know of beyond the first of this format, in order to run an image. A field
/// that it may ignore needs none.
inline constexpr std::array<std::string_view, 0> KnownFeatures{};

/// One compiled kernel: the plan and the code.
struct Image {
  std::vector<std::string> Features; // that it requires
  std::string Name;                  // with its scopes and template arguments: "geo::scale<float>"
  SourceLine Where;
  std::vector<std::uint32_t> Targets; // ascending, as in 75 for sm_75
  bool HasLineInfo = false;           // the PTX has `.loc` directives, which its JIT should keep
  std::vector<Parameter> Parameters;
  /// Result buffers with a higher index than these hold a `detail::result_length` each.
  std::vector<ReturnValue> Results;
  SizeProgram Sizes;
  std::vector<Check> Checks;
  std::vector<FaultSite> Sites;
  std::vector<Buffer> Buffers;
  std::vector<SafeAlias> SafeAliases;
  std::vector<Stage> Stages;
  /// The same stages for the CPU, and their code in ascending order. Both may be empty.
  std::vector<Stage> CpuStages;
  std::vector<CpuCode> CpuCodes;

  /// What blocks hand on. They are numbered on from the parameters, and used as those are. A value
  /// is an i64 on the host. An array has the extents of its buffer in the block that runs, and
  /// nothing that an `out` holds at the end of a block is needed again.
  std::vector<Parameter> Variables;
  /// None if all runs once, in order. The first has the checks that come before all else.
  std::vector<Block> Blocks;
  std::vector<Step> Steps;

  /// One for each stage, if any parameter is split.
  std::vector<Split> Splits;

  std::size_t parameterCount() const { return Parameters.size() + Variables.size(); }
  const Parameter &parameter(std::size_t Index) const {
    return Index < Parameters.size() ? Parameters[Index] : Variables[Index - Parameters.size()];
  }
  Block firstBlock() const {
    auto All = [](const auto &List) { return Range{0, static_cast<std::uint32_t>(List.size())}; };
    return Blocks.empty() ? Block{All(Sizes), All(Checks), All(Buffers), All(Stages)} : Blocks[0];
  }
};

} // namespace axle::format
