// The array IR: straight-line SSA over arrays, whose scalar code is LLVM functions.
#pragma once

#include "Affine.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <memory>

namespace llvm {
class IRBuilderBase;
} // namespace llvm

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace axlec {

/// An index into `Kernel::Ops`, and the value which that operation yields.
using ValueId = uint32_t;

/// The innermost place in the user's own code.
struct Location {
  std::string File;
  unsigned Line = 0, Column = 0;

  format::SourceLine line() const { return {File, Line}; }
};

/// A scalar is an array of rank 0. Nothing broadcasts except where it says so here.
///
/// Memory is in SSA form too. Parameter, Result, Scratch and the writers each yield a *version*: a
/// buffer's whole contents at one point of the program, usable as any other value. A buffer's
/// versions form a chain.
enum class OpKind : uint8_t {
#define AXLE_OP(Kind, Word, Traits) Kind,
#include "Ops.def"
};

namespace op {

enum Trait : uint16_t {
  Leaf = 1 << 0,       // takes no operands
  HostScalar = 1 << 1, // of rank 0, and known at the launch
  Lazy = 1 << 2,       // computed wherever it is needed
  Rearranges = 1 << 3, // reads its first operand at other positions than its own
  Root = 1 << 4,       // has one place in the plan
  Fold = 1 << 5,
  Version = 1 << 6,
  Writer = 1 << 7,  // turns a version, its first operand, into the next
  Indexed = 1 << 8, // writes at positions that depend on the data
};

inline constexpr unsigned TraitsOfKind[] = {
#define AXLE_OP(Kind, Word, Traits) (Traits),
#include "Ops.def"
};

} // namespace op

inline constexpr int AllAxes = axle::detail::all_axes;

using axle::detail::beyond, axle::detail::factors, axle::detail::merge, axle::detail::ordering;

struct Op {
  OpKind Kind = OpKind::Constant;
  /// Of one element. What lives in memory is an integer, a float, or a literal struct of those with
  /// no implicit padding; `bool` is i8. Values of rank 0 may have any sized first-class type.
  llvm::Type *Type = nullptr;
  Shape Extents{};
  llvm::SmallVector<ValueId, 3> Operands{};

  llvm::Function *Function = nullptr;
  llvm::Constant *Value = nullptr;
  unsigned Index = 0, Offset = 0;
  Affine Formula{};
  IndexMap Map{};
  Shape Target{}; // the extents of the view that a Scatter writes
  int Axis = AllAxes;
  unsigned Axes = 0; // a bit for each, if there are several and not all
  bool Commutative = false, Exclusive = false, Masked = false;
  merge Merges = merge::replace;
  factors Factors = factors::none; // of a Reduce
  ordering Orders = ordering::none;
  bool IsSplit = false; // of a Result or a Scratch, as of a parameter
  /// If not 0, it works on each piece of a split stage by itself, as `Kernel::Cuts[Cut - 1]` says.
  unsigned Cut = 0;
  /// Why a Materialize is there, for remarks.
  std::string Reason{};
  Location Where{};

  size_t rank() const { return Extents.size(); }
  bool is(op::Trait Wanted) const { return op::TraitsOfKind[size_t(Kind)] & Wanted; }
  bool folds(size_t Along) const {
    return Axes ? Axes >> Along & 1 : Axis == AllAxes || size_t(Axis) == Along;
  }
  /// Makes it fold the axes that have their bit set, of a source of this rank.
  void setFolded(unsigned Bits, size_t SourceRank);
  void forEachSize(llvm::function_ref<void(SizeId &)> Visit);
  /// All that decides the value but the operands.
  auto attributes() const {
    return std::tie(Kind, Type, Extents, Function, Value, Index, Offset, Formula, Map, Target, Axis,
                    Axes, Commutative, Exclusive, Masked, Merges, Factors, Orders, IsSplit, Cut);
  }
};

/// Whether a store of this value writes every element. Its map is one-to-one, so counting is
/// enough.
bool coversBuffer(const Op &Store, const Op &Value);

/// What some operations ask of their stages, when ranks share those. Until they have stages,
/// `SizeOp::OfPiece` has the number of a cut in place of one.
struct CutRule {
  size_t Axis = 0; // of their domains, even if they read nothing that is split
  bool IsInOnePiece = false;
  std::optional<format::Owner> DividedBy{};
};

struct Kernel {
  std::string Name;   // as C++ spells it
  std::string Symbol; // unique in the module; letters, digits and underscores
  Location Where;
  std::vector<format::Parameter> Parameters;
  /// For each result, ArrayResult or ValueResult.
  std::vector<format::BufferKind> Results;
  SizeTable Sizes;
  /// Every operation may assume that these hold. Two extents that must agree stay different ids,
  /// with a `shape_mismatch` check whose Holds is their Equal, until `unifyExtents` has run.
  std::vector<format::Check> Checks;
  /// Of a block: more such checks, which have been made before it runs.
  std::vector<format::Check> Assumed;
  std::vector<format::FaultSite> Sites;
  /// Each after its operands. The outcome is each Guard, and the last version of each buffer that
  /// is not a Scratch.
  std::vector<Op> Ops;

  /// A kernel with loops, branches or waits has no operations itself. Its steps run these, which
  /// are numbered from 1, and which hand on values through the last so many parameters.
  std::vector<Kernel> Blocks;
  std::vector<format::Step> Steps;
  unsigned Variables = 0;

  /// Copies that are built on more than the checks say. Of this kernel and those, the one runs
  /// whose `Runs` is not 0.
  std::vector<Kernel> Specialised;
  SizeId Runs = SizeTable::One;
  /// An extent that is not constant, but at most `limits::ShortAxis`.
  std::optional<SizeId> ShortExtent;

  std::vector<CutRule> Cuts;

  bool hasShards() const {
    return llvm::any_of(Parameters, std::mem_fn(&format::Parameter::IsSplit));
  }
  /// Those that have operations.
  llvm::MutableArrayRef<Kernel> parts() {
    return Blocks.empty() ? llvm::MutableArrayRef(*this) : llvm::MutableArrayRef(Blocks);
  }
  bool isShort(SizeId Extent) const;
  ValueId append(Op New) {
    Ops.push_back(std::move(New));
    return Ops.size() - 1;
  }
  const Op &operator[](ValueId Id) const { return Ops[Id]; }
  /// Of a buffer, before any write.
  ValueId firstVersion(ValueId Version) const;
  /// Drops the operations that no wanted one needs, and numbers the rest anew.
  void keepOnly(llvm::function_ref<bool(ValueId)> IsWanted);
};

struct Module {
  /// The scalar functions, with nvptx64's triple and data layout. Each takes and returns plain SSA
  /// values, writes only its own allocas, and calls only what `lowerLibraryCalls` accepts.
  std::unique_ptr<llvm::Module> Scalars;
  std::vector<Kernel> Kernels;

  /// With their blocks and specialised copies.
  llvm::SmallVector<const Kernel *> allKernels() const;
};

/// Scalar functions read value parameter N of the running kernel from the external constant with
/// this name followed by N. It is aligned to 16 bytes.
inline constexpr llvm::StringLiteral ArgumentGlobalPrefix = "axle.argument.";
/// That number, if the value is such a constant.
std::optional<unsigned> argumentIndex(const llvm::Value *Object);

/// `void (i32 site, i64 a, i64 b)`: reports that the rule at `Kernel::Sites[site]` is broken.
inline constexpr llvm::StringLiteral FaultFunction = "axle.fault";
/// `void (i32 site, i64 index, i64 extent)`: the same if the index is out of range, on the CPU
/// alone.
inline constexpr llvm::StringLiteral BoundsFunction = "axle.bounds";

/// `{ptr addrspace(1) first element, i64 stride in elements...}`.
llvm::StructType *tableType(llvm::LLVMContext &Context, size_t Rank);

/// Of the element of a table at these indices.
llvm::Value *addressInTable(llvm::IRBuilderBase &B, llvm::Value *Table, llvm::Type *Element,
                            llvm::ArrayRef<llvm::Value *> Indices);

/// Whether values of the type can be elements in memory, as `Op::Type` describes them.
bool isStorable(llvm::Type *Type);

/// The instruction that a function returns, if it has no other.
const llvm::Instruction *soleInstruction(const llvm::Function &Function);
/// The same on floats or doubles, if it has this opcode.
const llvm::Instruction *soleInstruction(const llvm::Function &Function, unsigned Opcode);
/// Whether that instruction takes just the function's two parameters, in order unless it commutes.
bool isJust(const llvm::Function &Function, unsigned Opcode);

/// A function of the compiler's own, which is made once for each name and type.
llvm::Function *
helperFunction(llvm::Module &Scalars, llvm::StringRef Name, llvm::Type *Result,
               llvm::ArrayRef<llvm::Type *> Parameters,
               llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, llvm::Function &)> Body);

/// What a scatter that does not replace makes of two numbers, vectors, or structs of either.
llvm::Value *mergeElements(llvm::IRBuilderBase &B, merge How, llvm::Value *Old, llvm::Value *New);

/// Whether a function only converts its one parameter to a wider type.
bool onlyWidens(const llvm::Function &Function);

/// Whether it ends, and touches no memory, whatever it is given.
bool isHarmless(const llvm::Function &Function);

/// `Condition ? F(Operands) : Otherwise`, with F inlined and run only if the condition holds.
llvm::Value *callIf(llvm::IRBuilderBase &B, llvm::Value *Condition, llvm::Function *F,
                    llvm::ArrayRef<llvm::Value *> Operands, llvm::Value *Otherwise);

/// A rough count of the GPU instructions in one call.
unsigned estimateCost(const llvm::Function &Function);

const llvm::Triple &deviceTriple();
/// A new one each time. A layout remembers structs by their addresses, which the types of the next
/// source file may have again.
llvm::DataLayout deviceLayout();
inline unsigned bytesOnDevice(llvm::Type *Type) { return deviceLayout().getTypeAllocSize(Type); }
/// Gives a module nvptx64's triple and data layout.
void retargetToDevice(llvm::Module &Scalars);

void widenBfloatsByShifts(llvm::Function &Function);

/// Call this before InstCombine. It takes a `bfloat` to fit in a `half`, since it has fewer digits,
/// and would round one to that where a result is.
void protectBfloatRange(llvm::Function &Function);

/// The pipeline is as for `opt -passes`.
void runPasses(llvm::Module &Code, llvm::TargetMachine *Machine, llvm::StringRef Pipeline);
void runPasses(llvm::Function &Code, llvm::StringRef Pipeline);

/// Runs LLVM's scalar optimisations, loop unrolling included, on a function that calls no other
/// defined one. It is cheap for tiny functions, and keeps no state between calls that shows.
void optimizeScalarFunction(llvm::Function &Function);

llvm::Error verify(const Module &Program);
void print(const Module &Program, llvm::raw_ostream &Out);
llvm::Expected<Module> parse(llvm::MemoryBufferRef Text, llvm::LLVMContext &Context);

} // namespace axlec
