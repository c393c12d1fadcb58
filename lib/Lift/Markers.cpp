#include "Markers.h"

#include "IR/IR.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace axlec {
namespace {

enum Placement : uint8_t { Free, Spine };

struct MarkerInfo {
  StringLiteral Name;
  Placement Where;
};

constexpr MarkerInfo Markers[] = {
    {"", Free},
#define AXLE_MARKER(Id, Name, Placement) {Name, Placement},
#include "Markers.def"
};

} // namespace

Marker markerOf(const Function &Callee) {
  if (!Callee.isDeclaration() || !Callee.getName().starts_with("__axle_"))
    return Marker::None;
  return StringSwitch<Marker>(Callee.getName().split('.').first)
#define AXLE_MARKER(Id, Name, Placement) .Case(Name, Marker::Id)
#include "Markers.def"
      .Default(Marker::None);
}

Marker markerOf(const Value *V) {
  const auto *Call = dyn_cast<CallInst>(V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee ? markerOf(*Callee) : Marker::None;
}

bool isSpineMarker(Marker Kind) { return Markers[static_cast<int>(Kind)].Where == Spine; }

bool isArrayOperation(Marker Kind) {
  return is_contained({Marker::Map, Marker::Reduce, Marker::Summary, Marker::Scan, Marker::Gather,
                       Marker::Store, Marker::Scatter, Marker::Compact, Marker::Select,
                       Marker::Sweep, Marker::Sort, Marker::Extend, Marker::Stack, Marker::Assign},
                      Kind);
}

const Value *viewedArray(const Value *Handle) {
  while (is_contained(
      {Marker::Slice, Marker::Pick, Marker::InsertAxis, Marker::Permute, Marker::Slide},
      markerOf(Handle)))
    Handle = cast<CallInst>(Handle)->getArgOperand(0);
  return Handle;
}

bool isPlace(const Value *Handle) {
  Handle = viewedArray(Handle);
  if (markerOf(Handle) != Marker::Parameter)
    return markerOf(Handle) == Marker::Scratch;
  const auto *Use = dyn_cast<ConstantInt>(cast<CallInst>(Handle)->getArgOperand(1));
  return Use && !Use->equalsInt(static_cast<uint64_t>(format::Access::in));
}

bool isQuery(Marker Kind) {
  return is_contained({Marker::Get, Marker::Extent, Marker::Size, Marker::Snapshot}, Kind);
}

void makeOpaque(Function &Callee) {
  Callee.setAttributes({});
  Callee.setDoesNotThrow();
  Callee.setConvergent();
  Callee.addFnAttr(Attribute::NoMerge);
  Callee.setOnlyAccessesInaccessibleMemory();
}

Function *declareMarker(llvm::Module &Code, Marker Kind, FunctionType *Type) {
  std::string Name;
  raw_string_ostream(Name) << Markers[static_cast<int>(Kind)].Name << '.' << *Type;
  if (Function *Known = Code.getFunction(Name))
    return Known;
  Function *Callee = Function::Create(Type, Function::ExternalLinkage, Name, Code);
  makeOpaque(*Callee);
  return Callee;
}

CallInst *createMarker(IRBuilderBase &Builder, Marker Kind, Type *Result,
                       ArrayRef<Value *> Operands) {
  SmallVector<Type *> Types;
  for (Value *Operand : Operands)
    Types.push_back(Operand->getType());
  llvm::Module &Code = *Builder.GetInsertBlock()->getModule();
  return Builder.CreateCall(declareMarker(Code, Kind, FunctionType::get(Result, Types, false)),
                            Operands);
}

} // namespace axlec
