// The compiler's output as data: the one header at which the compiler and the runtime meet.
#pragma once

#include <axle/detail/protocol.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace axle::format {

/// Raised whenever the encoding, or the meaning of anything in this header, changes.
inline constexpr std::uint32_t Version = 1;

using Access = detail::access;
using Fault = detail::fault;

/// An index into `Image::Sizes`.
using SizeId = std::uint32_t;
using Shape = std::vector<SizeId>;

enum class SizeOp : std::uint8_t {
  Constant, // A
  Argument, // C bytes at offset B of value parameter A, zero-extended
  Extent,   // of axis B of array parameter A
  Stride,   // likewise, in elements
  // The operands of the rest are earlier sizes.
  Add,
  Sub,
  Mul,
  SDiv,
  UDiv,
  SRem,
  URem,
  And,
  Or,
  Xor,
  Shl,
  LShr,
  AShr,
  SMin,
  SMax,
  Equal,
  SLess,
  ULess,
  Select, // A ? B : C
};

/// One step of the integer program that the host runs at each launch.
struct Size {
  SizeOp Op = SizeOp::Constant;
  std::int64_t A = 0, B = 0, C = 0;
};

/// Applies an operation from Add on. It is total: overflow wraps, and dividing by zero gives 0.
constexpr std::int64_t applySizeOp(SizeOp Op, std::int64_t A, std::int64_t B, std::int64_t C) {
  const auto UA = static_cast<std::uint64_t>(A), UB = static_cast<std::uint64_t>(B);
  auto Signed = [](std::uint64_t Bits) { return static_cast<std::int64_t>(Bits); };
  // clang-format off
  switch (Op) {
  case SizeOp::Add: return Signed(UA + UB);
  case SizeOp::Sub: return Signed(UA - UB);
  case SizeOp::Mul: return Signed(UA * UB);
  case SizeOp::SDiv: return B == 0 ? 0 : B == -1 ? Signed(0 - UA) : A / B;
  case SizeOp::UDiv: return B == 0 ? 0 : Signed(UA / UB);
  case SizeOp::SRem: return B == 0 || B == -1 ? 0 : A % B;
  case SizeOp::URem: return B == 0 ? 0 : Signed(UA % UB);
  case SizeOp::And: return A & B;
  case SizeOp::Or: return A | B;
  case SizeOp::Xor: return A ^ B;
  case SizeOp::Shl: return Signed(UA << (UB & 63));
  case SizeOp::LShr: return Signed(UA >> (UB & 63));
  case SizeOp::AShr: return A >> (UB & 63);
  case SizeOp::SMin: return A < B ? A : B;
  case SizeOp::SMax: return A < B ? B : A;
  case SizeOp::Equal: return A == B;
  case SizeOp::SLess: return A < B;
  case SizeOp::ULess: return UA < UB;
  case SizeOp::Select: return A != 0 ? B : C;
  default: return 0;
  }
  // clang-format on
}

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

struct Parameter {
  std::string Name;
  /// Of the value, or of one element, as Clang spells it without aliases or `const`: "float",
  /// "unsigned long", "axle::half", "std::complex<double>", "geo::Point".
  std::string Type;
  Access Use = Access::value;
  std::uint32_t Rank = 0;
  std::uint32_t Bytes = 0;    // of the value, or of one element
  bool IsOverwritten = false; // every element is written and none is read first
};

/// What a kernel returns, or one part of its tuple or pair.
struct ReturnValue {
  std::string Type; // as in `Parameter`
  bool IsArray = false;
  std::uint32_t Rank = 0;
  std::uint32_t Bytes = 0; // of the value, or of one element
};

enum class BufferKind : std::uint8_t { Parameter, Temporary, ArrayResult, ValueResult };

/// Device memory that stages read or write. All but parameters are row-major, uninitialised, and
/// aligned to 16 bytes.
struct Buffer {
  BufferKind Kind = BufferKind::Temporary;
  std::uint32_t Index = 0; // of the parameter, or among the results
  std::uint32_t ElementBytes = 0;
  Shape Extents;
  std::uint32_t FirstStage = 0, LastStage = 0; // between which a temporary is live
};

inline constexpr std::uint32_t NoBuffer = UINT32_MAX;

/// `Offset + sum of Strides[k] * index[k]`: an element of a buffer, or with `NoBuffer` that number.
struct Operand {
  std::uint32_t Buffer = NoBuffer;
  std::uint32_t ElementBytes = 1;
  SizeId Offset = 0;
  Shape Strides;          // one for each axis of the stage, or none if all threads see one element
  std::uint32_t Word = 0; // where the address goes in the parameter block
  std::uint32_t StrideWord = 0; // likewise the strides; operands with equal strides share these
  bool IsWritten = false;
  bool IsVector = false;          // the vector variant moves several neighbouring elements at once
  bool IsSameForAllLines = false; // along an axis: it changes only along that axis
};

/// A GPU kernel takes one block of 64-bit words, which starts with these.
enum ParameterWord : std::uint8_t {
  FirstBlockWord, // the logical index of this launch's first block
  BlocksWord,     // logical blocks in the whole pass
  PassWord,       // counts up to `StageCall::Passes`
  ScratchWord,    // memory for this stage alone, with any contents
  ArenaWord,      // per stream: zeroed once, then written only by kernels, as counters and tags
  EpochWord,      // 1 to 2^32 - 1, and never used twice without zeroing the arena in between
  FaultRecordWord,
  FirstSiteWord,
  FirstGeometryWord, // the chooser's words, as in Geometry.h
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

enum class Skeleton : std::uint8_t { Scalar, Map, Reduce, Scan, Axis };
enum class Layout : std::uint8_t {
  Strided,  // any strides; every stage has this one
  Vector,   // aligned vectors along the last axis
  Tiled,    // a map whose operands disagree about the fastest axis
  Blocked,  // along an axis: each warp takes `Items` lines, which share operands
  Resident, // along an axis: vectors, of lines that stay in registers from phase to phase
  Short,    // along an axis: each thread takes whole lines, of up to `Items` elements
  Long,     // along an axis: tiles of lines abreast, which learn what came before from a tree
  Columns,  // along an axis: each thread reduces a vector of lines that lie side by side
  // Like the first two, but each block adds into bins of its own in shared memory.
  StridedBins,
  VectorBins,
};

/// Code for this target and later ones first waits for the grid before it in the stream, so it may
/// be launched to start before that has ended.
inline constexpr std::uint32_t FirstTargetToStartEarly = 90;

/// One GPU kernel that can run a stage.
struct Variant {
  Layout Suits = Layout::Strided;
  std::string Entry;
  std::uint32_t Threads = 0;
  std::uint32_t SharedBytes = 0; // dynamic
  std::uint32_t Items = 0;       // elements for each thread and tile
  std::uint32_t VectorWidth = 1; // elements
  /// One PTX module for each of `Image::Targets`, loaded on first use.
  std::vector<std::string> Ptx;
  /// Likewise machine code, made from that PTX. A string is empty where there is none.
  std::vector<std::string> Cubins{};
};

/// One pass over memory.
struct Stage {
  Skeleton Kind = Skeleton::Map;
  SourceLine Where;
  Shape Extents;
  std::int32_t Axis = detail::all_axes;
  bool KeepsOrder = false;            // the axes may not be rearranged
  bool HasEpilogue = false;           // it has results even when there are no elements
  bool IsStencil = false;             // a map that reads one array at several offsets
  bool OnlyLinesHaveResults = false;  // along an axis: nothing is done for each element at the end
  std::uint32_t Phases = 0;           // sweeps along the axis
  std::uint32_t AccumulatorBytes = 0; // of a partial result, or of a node in a scan's tree
  std::uint32_t TreeRadixBits = 0;
  std::uint32_t LineSlotBytes = 0; // for each line, in a node of the long variant's tree
  std::uint32_t Words = 0;         // in the parameter block
  std::vector<Operand> Operands;
  std::vector<SizeWord> Sizes;
  std::vector<ValueWords> Values;
  std::vector<Variant> Variants;
  Shape Bins{};               // the length of each vector into which it adds by index
  std::uint32_t MostBins = 0; // the longest of them that the variants with bins can hold
};

/// An `in` that needs no copy when its elements are exactly those of the output, in the same order.
struct SafeAlias {
  std::uint32_t In = 0, Out = 0;
};

/// One compiled kernel: the plan and the code.
struct Image {
  std::string Name; // with its scopes and template arguments: "geo::scale<float>"
  SourceLine Where;
  std::vector<std::uint32_t> Targets; // ascending, as in 75 for sm_75
  bool HasLineInfo = false;           // the PTX has `.loc` directives, which its JIT should keep
  std::vector<Parameter> Parameters;
  /// Result buffers with a higher index than these hold a `detail::result_length` each.
  std::vector<ReturnValue> Results;
  std::vector<Size> Sizes;
  std::vector<Check> Checks;
  std::vector<FaultSite> Sites;
  std::vector<Buffer> Buffers;
  std::vector<SafeAlias> SafeAliases;
  std::vector<Stage> Stages;
};

/// The bytes start with a magic number and `Version`, and end with a checksum.
std::string encode(const Image &Kernel);

/// On failure, says in `Problem` what is wrong with the bytes.
std::optional<Image> decode(std::string_view Bytes, std::string &Problem);

} // namespace axle::format
