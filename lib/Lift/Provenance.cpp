#include "Provenance.h"

#include "IR/LibraryCalls.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace axlec {
namespace {

constexpr int64_t PointerBytes = 8;
constexpr unsigned MaxCopyDepth = 6;

SmallVector<Value *, 2> underlyingObjects(Value *Pointer) {
  SmallVector<const Value *, 2> Objects;
  getUnderlyingObjects(Pointer, Objects, nullptr, 0);
  return map_to_vector<2>(Objects, [](const Value *V) { return const_cast<Value *>(V); });
}

std::optional<int64_t> offsetIn(const Value *Object, const Value *Pointer,
                                const DataLayout &Layout) {
  int64_t Offset = 0;
  if (GetPointerBaseWithConstantOffset(Pointer, Offset, Layout) != Object)
    return std::nullopt;
  return Offset;
}

/// Whether a write may put an address into memory, as a pointer or in disguise.
bool mayWriteAddress(const Instruction &Writer) {
  const auto *Store = dyn_cast<StoreInst>(&Writer);
  if (!Store)
    return isa<MemTransferInst>(Writer);
  Type *Stored = Store->getValueOperand()->getType();
  return !isa<ConstantData>(Store->getValueOperand()) && !Stored->isFPOrFPVectorTy() &&
         Writer.getDataLayout().getTypeStoreSize(Stored).getFixedValue() >= PointerBytes;
}

void addAddressesIn(Constant *Data, SmallVectorImpl<Value *> &Pending) {
  if (Data->getType()->isPointerTy())
    Pending.push_back(Data);
  else if (isa<ConstantAggregate>(Data))
    for (Value *Part : Data->operands())
      addAddressesIn(cast<Constant>(Part), Pending);
}

bool isMarkedAsConstant(const Value *Object) {
  const auto *Cast = dyn_cast<IntToPtrInst>(Object);
  return Cast && Cast->hasMetadata(IntoConstantsMark);
}

/// Succeeds if the pointer leads only into constants, however many links of theirs it has followed,
/// and then adds every address in those.
bool addLinkedConstants(Value *Pointer, SmallVectorImpl<Value *> &Pending) {
  SmallVector<Value *> Trail{Pointer}, Held;
  SmallPtrSet<Value *, 8> Seen;
  while (!Trail.empty())
    for (Value *Object : underlyingObjects(Trail.pop_back_val())) {
      if (!Seen.insert(Object).second || isa<ConstantPointerNull>(Object) ||
          isMarkedAsConstant(Object))
        continue;
      if (auto *Link = dyn_cast<LoadInst>(Object)) {
        Trail.push_back(Link->getPointerOperand());
        continue;
      }
      auto *Global = dyn_cast<GlobalVariable>(Object);
      if (!Global || !Global->isConstant() || !Global->hasInitializer())
        return false;
      const size_t Known = Held.size();
      addAddressesIn(Global->getInitializer(), Held);
      append_range(Trail, drop_begin(Held, Known));
    }
  append_range(Pending, Held);
  return true;
}

} // namespace

SmallVector<Access, 2> accessesOf(Instruction &I) {
  if (Value *Pointer = getLoadStorePointerOperand(&I))
    return {{Pointer, isa<StoreInst>(I)}};
  if (auto *Copy = dyn_cast<MemTransferInst>(&I))
    return {{Copy->getRawDest(), true}, {Copy->getRawSource(), false}};
  if (auto *Fill = dyn_cast<MemSetInst>(&I))
    return {{Fill->getRawDest(), true}};

  SmallVector<Access, 2> Accesses;
  auto *Call = dyn_cast<CallInst>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || !Callee->isDeclaration() || isAssumeLikeIntrinsic(Call))
    return Accesses;
  bool OnlyReads =
      Call->onlyReadsMemory() || is_contained({"memcmp", "bcmp", "nan", "nanf"}, Callee->getName());
  for (Use &Operand : Call->args())
    if (Operand->getType()->isPointerTy() && isSupportedLibraryCall(*Call))
      Accesses.push_back({Operand, !OnlyReads && !Call->onlyReadsMemory(Operand.getOperandNo())});
  return Accesses;
}

Provenance::Provenance(Function &F) : Layout(F.getDataLayout()) {
  for (Instruction &I : instructions(F))
    for (Access Each : accessesOf(I)) {
      if (!Each.Writes || !mayWriteAddress(I))
        continue;
      for (Value *Object : underlyingObjects(Each.Pointer)) {
        Writers[Object].push_back(&I);
        HasUntrackedAddresses |= isa<LoadInst>(Object);
      }
    }
}

/// Adds the pointers that may be stored `Displacement` bytes from `Pointer`.
bool Provenance::addHeld(Value *Pointer, std::optional<int64_t> Displacement,
                         SmallVectorImpl<Value *> &Pending, unsigned Depth) {
  for (Value *Object : underlyingObjects(Pointer)) {
    if (auto *Global = dyn_cast<GlobalVariable>(Object);
        Global && Global->isConstant() && Global->hasInitializer()) {
      addAddressesIn(Global->getInitializer(), Pending);
      continue;
    }
    if (!isa<AllocaInst>(Object) && addLinkedConstants(Object, Pending))
      continue;
    if (!isa<AllocaInst>(Object) || HasUntrackedAddresses || Depth > MaxCopyDepth)
      return false;

    std::optional<int64_t> Start = Displacement ? offsetIn(Object, Pointer, Layout) : std::nullopt;
    for (Instruction *Writer : Writers.lookup(Object)) {
      Access Target = accessesOf(*Writer).front();
      std::optional<int64_t> Written = offsetIn(Object, Target.Pointer, Layout), Into;
      if (Start && Written)
        Into = *Start + *Displacement - *Written;
      auto Misses = [&](int64_t Bytes) {
        return Into && (*Into <= -PointerBytes || *Into >= Bytes);
      };

      if (auto *Copy = dyn_cast<MemTransferInst>(Writer)) {
        auto *Bytes = dyn_cast<ConstantInt>(Copy->getLength());
        if (!(Bytes && Misses(Bytes->getSExtValue())) &&
            !addHeld(Copy->getRawSource(), Into, Pending, Depth + 1))
          return false;
        continue;
      }
      Value *Stored = cast<StoreInst>(Writer)->getValueOperand();
      if (Misses(Layout.getTypeStoreSize(Stored->getType())))
        continue;
      if (!Stored->getType()->isPointerTy())
        return false;
      Pending.push_back(Stored);
    }
  }
  return true;
}

SmallVector<Value *, 2> Provenance::roots(Value *Pointer) {
  SmallVector<Value *, 2> Roots, Pending{Pointer};
  SmallPtrSet<Value *, 4> Seen;
  while (!Pending.empty())
    for (Value *Object : underlyingObjects(Pending.pop_back_val())) {
      if (!Seen.insert(Object).second || isa<UndefValue, ConstantPointerNull>(Object) ||
          isMarkedAsConstant(Object))
        continue;
      auto *Load = dyn_cast<LoadInst>(Object);
      if (!Load || !addHeld(Load->getPointerOperand(), 0, Pending, 0))
        Roots.push_back(Object);
    }
  return Roots;
}

bool Provenance::isLocal(Value *Pointer) { return all_of(roots(Pointer), IsaPred<AllocaInst>); }

bool Provenance::leadsIntoConstants(Value *Pointer) {
  return all_of(roots(Pointer), [](Value *Root) {
    const auto *Global = dyn_cast<GlobalVariable>(Root);
    return Global && Global->isConstant() && Global->hasInitializer();
  });
}

} // namespace axlec
