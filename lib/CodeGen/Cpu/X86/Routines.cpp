// A routine's name says all about it: "axle.<what>.<lanes>.<bytes of an element>".
//
// None uses the gather instructions, which on many processors are slower than single loads.
#include "Routines.h"
#include "Halves.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;

namespace axlec::cpu {
namespace {

constexpr StringLiteral Prefix = "axle.", MathPrefix = "axle.math_";

unsigned widthOf(Type *Any) {
  return Any->isVectorTy() ? cast<FixedVectorType>(Any)->getNumElements() : 1;
}

CallInst *callRoutine(IRBuilderBase &B, const Twine &What, Type *Subject, Type *Result,
                      ArrayRef<Value *> Arguments, MemoryEffects Effects) {
  const std::string Name = (Prefix + What + "." + Twine(widthOf(Subject)) + "." +
                            Twine(Subject->getScalarSizeInBits() / 8))
                               .str();
  CallInst *Call = callExternal(B, Name, Result, Arguments);
  Call->setMemoryEffects(Effects);
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

VectorType *integersOf(Type *Vector) { return VectorType::getInteger(cast<VectorType>(Vector)); }

Value *callReader(Emitter &E, StringRef What, Type *Vector, Value *Base, Value *Where,
                  Value *Mask) {
  return E.CreateBitCast(callRoutine(E, What, Vector, integersOf(Vector),
                                     {Base, Where, bitsOf(E, Mask)}, MemoryEffects::readOnly()),
                         Vector);
}

void callWriter(Emitter &E, StringRef What, Value *Vector, Value *First, Int Stride, Value *Mask) {
  callRoutine(
      E, What, Vector->getType(), E.getVoidTy(),
      {First, Stride, bitsOf(E, Mask), E.CreateBitCast(Vector, integersOf(Vector->getType()))},
      MemoryEffects::argMemOnly());
}

class RoutineWriter : Emitter {
public:
  RoutineWriter(llvm::Module &Into, const Processor &Target, StringRef Name)
      : Emitter(Into.getContext()), Into(Into), Target(Target), Name(Name) {}

  bool define() {
    if (!Name.starts_with(Prefix))
      return defineConversion();
    SmallVector<StringRef, 3> Parts;
    Name.drop_front(Prefix.size()).split(Parts, '.');
    if (Parts.size() != 3 || Parts[1].getAsInteger(10, Width) || Parts[2].getAsInteger(10, Bytes))
      return false;
    Element = getIntNTy(8 * Bytes);
    Vector = wideType(Element, Width);
    if (Parts[0] == "load")
      defineLoad();
    else if (Parts[0] == "gather")
      defineGather();
    else if (Parts[0] == "transpose")
      defineTranspose();
    else if (Parts[0] == "store" || Parts[0] == "pack")
      defineStore(Parts[0] == "pack");
    else
      defineMath(Name.drop_front(MathPrefix.size()).split('.').first);
    return true;
  }

private:
  Values begin(Type *Result, ArrayRef<Type *> Parameters) {
    Function *F = Function::Create(FunctionType::get(Result, Parameters, false),
                                   GlobalValue::ExternalLinkage, Name, Into);
    SetInsertPoint(BasicBlock::Create(getContext(), "", F));
    return Values(make_pointer_range(F->args()));
  }

  Value *maskOf(Value *Bits) {
    return CreateBitCast(CreateTrunc(Bits, getIntNTy(Width)), wideType(getInt1Ty(), Width));
  }
  Int isAll(Value *Bits) { return wrap(Bits) == int64_t(maskTrailingOnes<uint64_t>(Width)); }
  Value *loadAt(Value *Address) { return CreateAlignedLoad(Element, Address, Align(1)); }

  Value *loadSingly(Value *Bits, Value *Base, Value *Offsets,
                    function_ref<Int(unsigned)> OffsetOf) {
    return choose(
        isAll(Bits),
        [&] {
          Value *All = PoisonValue::get(Vector);
          for (unsigned Lane : seq(Width))
            All = CreateInsertElement(All, loadAt(offset(Base, OffsetOf(Lane))), Lane);
          return Values{All};
        },
        [&] {
          return Values{
              forEachLane(*this, maskOf(Bits), {{Offsets, getInt64Ty()}}, Element,
                          [&](const Values &Own) { return loadAt(offset(Base, wrap(Own[0]))); })};
        })[0];
  }

  Value *multiplesOf(Value *Stride) {
    return CreateMul(laneNumbers(getInt64Ty(), Width), CreateVectorSplat(Width, Stride));
  }

  void returnIf(Int Condition, function_ref<Value *()> Work) {
    BasicBlock *Then = BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent());
    BasicBlock *Rest = BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent());
    CreateCondBr(Condition, Then, Rest);
    SetInsertPoint(Then);
    Value *Done = Work();
    Done->getType()->isVoidTy() ? CreateRetVoid() : CreateRet(Done);
    SetInsertPoint(Rest);
  }

  /// Returns from the routine if one instruction can do.
  void tryWhole(Int IsDense, Value *Bits, function_ref<Value *(Value *Mask)> Move) {
    returnIf(Target.masks(Bytes) ? IsDense : IsDense & isAll(Bits), [&] {
      return Move(Target.masks(Bytes) ? maskOf(Bits)
                                      : getAllOnesMask(ElementCount::getFixed(Width)));
    });
  }

  Value *loadWhole(Value *First, Value *Mask) {
    return CreateMaskedLoad(Vector, First, Align(1), Mask, Constant::getNullValue(Vector));
  }

  /// The mask of lanes that lie `Pitch` apart, in a vector long enough for all.
  Value *spreadMask(Value *Bits, int64_t Pitch) {
    uint64_t Places = 0;
    for (unsigned Lane : seq(Width))
      Places |= uint64_t{1} << Lane * Pitch;
    const unsigned Count = bit_ceil(Width * unsigned(Pitch));
    Value *Spread = CreateIntrinsic(Intrinsic::x86_bmi_pdep_64, {Bits, getInt64(Places)});
    return CreateBitCast(CreateTrunc(Spread, getIntNTy(Count)), wideType(getInt1Ty(), Count));
  }
  bool maySpread(int64_t Pitch) const {
    return Pitch > 1 && Target.masks(Bytes) && Width * Pitch <= MostLanes;
  }

  Value *loadSpread(Value *First, Value *Bits, int64_t Pitch) {
    Value *Mask = spreadMask(Bits, Pitch);
    Type *All = wideType(Element, widthOf(Mask->getType()));
    return CreateShuffleVector(
        CreateMaskedLoad(All, First, Align(1), Mask, Constant::getNullValue(All)),
        createStrideMask(0, Pitch, Width));
  }

  Value *storeSpread(Value *Elements, Value *First, Value *Bits, int64_t Pitch) {
    Value *Mask = spreadMask(Bits, Pitch);
    SmallVector<int> Picks(widthOf(Mask->getType()), PoisonMaskElem);
    for (unsigned Lane : seq(Width))
      Picks[Lane * Pitch] = int(Lane);
    return CreateMaskedStore(CreateShuffleVector(Elements, Picks), First, Align(1), Mask);
  }

  void defineLoad() {
    const Values In = begin(Vector, {getPtrTy(), getInt64Ty(), getInt64Ty()});
    const Int Stride = wrap(In[1]);
    tryWhole(Stride == Bytes, In[2], [&](Value *Mask) { return loadWhole(In[0], Mask); });
    // Whole loads and a shuffle, as for the channels of a pixel.
    constexpr int64_t MostPitch = 4;
    BasicBlock *Rest = BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent());
    SwitchInst *ByStride = CreateSwitch(Stride, Rest);
    for (int64_t Pitch : seq_inclusive<int64_t>(-1, MostPitch)) {
      if (Pitch == 1)
        continue;
      SetInsertPoint(BasicBlock::Create(getContext(), "", Rest->getParent()));
      ByStride->addCase(getInt64(Pitch * Bytes), GetInsertBlock());
      returnIf(isAll(In[2]), [&] {
        return Pitch == 0 ? CreateVectorSplat(Width, loadAt(In[0]))
                          : loadShuffled(*this, Vector, In[0], Pitch);
      });
      if (maySpread(Pitch))
        CreateRet(loadSpread(In[0], In[2], Pitch));
      else
        CreateBr(Rest);
    }
    SetInsertPoint(Rest);
    CreateRet(loadSingly(In[2], In[0], multiplesOf(Stride),
                         [&](unsigned Lane) { return Stride * Lane; }));
  }

  void defineGather() {
    const Values In = begin(Vector, {getPtrTy(), wideType(getInt64Ty(), Width), getInt64Ty()});
    AllocaInst *Offsets = stackSlot(*this, In[1]->getType());
    CreateStore(In[1], Offsets);
    // Loads from the stack cost less than taking the vector apart.
    CreateRet(loadSingly(In[2], In[0], In[1], [&](unsigned Lane) {
      return wrap(CreateLoad(getInt64Ty(), offset(Offsets, 8 * Lane), /*isVolatile=*/true));
    }));
  }

  void defineStore(bool Packs) {
    const Values In = begin(getVoidTy(), {getPtrTy(), getInt64Ty(), getInt64Ty(), Vector});
    const Int Stride = wrap(In[1]);
    if (!Packs)
      tryWhole(Stride == Bytes, In[2],
               [&](Value *Mask) { return CreateMaskedStore(In[3], In[0], Align(1), Mask); });
    else if (Target.Set == format::InstructionSet::Avx512 && Bytes >= 4)
      tryWhole(Stride == Bytes, In[2], [&](Value *Mask) {
        Value *Packed = CreateIntrinsic(Intrinsic::experimental_vector_compress, {Vector},
                                        {In[3], Mask, Constant::getNullValue(Vector)});
        const Int Count = wrap(CreateUnaryIntrinsic(Intrinsic::ctpop, In[2]));
        return CreateMaskedStore(Packed, In[0], Align(1), firstLanes(*this, Count, Width));
      });

    for (int64_t Pitch : {2, 3, 4})
      if (!Packs && maySpread(Pitch))
        returnIf(Stride == Pitch * Bytes, [&] { return storeSpread(In[3], In[0], In[2], Pitch); });

    AllocaInst *Elements = stackSlot(*this, Vector);
    CreateStore(In[3], Elements);
    returnIf(isAll(In[2]), [&] {
      Value *Last = nullptr;
      for (unsigned Lane : seq(Width))
        Last = CreateAlignedStore(
            CreateLoad(Element, offset(Elements, Lane * Bytes), /*isVolatile=*/true),
            offset(In[0], Stride * Lane), Align(1));
      return Last;
    });
    repeat(
        {In[2], i64(0)}, [&](const Values &State) { return wrap(State[0]) != 0; },
        [&](const Values &State) {
          const Int Bits = wrap(State[0]), Done = wrap(State[1]);
          const Int Lane = wrap(CreateBinaryIntrinsic(Intrinsic::cttz, Bits, getTrue()));
          CreateAlignedStore(loadAt(offset(Elements, Lane * Bytes)),
                             offset(In[0], (Packs ? Done : Lane) * Stride), Align(1));
          return Values{Bits & (Bits - 1), Done + 1};
        });
    CreateRetVoid();
  }

  /// By squares, in each of which three rounds of interleaving turn the rows into columns.
  void defineTranspose() {
    Type *Number = getInt64Ty();
    const Values In = begin(getVoidTy(), {getPtrTy(), Number, getPtrTy(), Number, Number, Number});
    const Int FromStride = wrap(In[1]), ToStride = wrap(In[3]), Rows = wrap(In[4]),
              Columns = wrap(In[5]);
    // The last square along each side overlaps the one before it.
    auto ForEachSquare = [&](Int Extent, function_ref<void(Int)> Body) {
      forEach(i64(0), Extent, i64(Width), [&](Int Start) { Body(min(Start, Extent - Width)); });
    };
    ForEachSquare(Columns, [&](Int Column) {
      ForEachSquare(Rows, [&](Int Row) {
        Value *From = offset(In[0], Column * FromStride + Row * Bytes);
        Value *To = offset(In[2], Row * ToStride + Column * Bytes);
        Values Square(map_range(seq(Width), [&](unsigned Lane) {
          return CreateAlignedLoad(Vector, offset(From, FromStride * Lane), Align(1));
        }));
        const SmallVector<int, 16> Picks = createInterleaveMask(Width, 2);
        for (unsigned Round = 1; Round < Width; Round *= 2)
          Square = Values(map_range(seq(Width), [&](unsigned Index) {
            return CreateShuffleVector(Square[Index / 2], Square[(Index + Width) / 2],
                                       ArrayRef(Picks).slice(Index % 2 * Width, Width));
          }));
        for (auto [Lane, Turned] : enumerate(Square))
          CreateAlignedStore(Turned, offset(To, ToStride * Lane), Align(1));
      });
    });
    CreateRetVoid();
  }

  /// Most of libmvec's functions came with glibc 2.35.
  void defineMath(StringRef Function) {
    Type *Real = Bytes == 4 ? getFloatTy() : getDoubleTy(), *Own = wideType(Real, Width);
    const unsigned Arity = is_contained({"atan2", "hypot", "pow"}, Function) ? 2 : 1;
    const Values In = begin(Own, SmallVector<Type *>(Arity, Own));
    if (Width == 1) {
      const Values Wide(map_range(
          In, [&](Value *X) { return CreateVectorSplat(Target.VectorBytes / Bytes, X); }));
      CreateRet(CreateExtractElement(callLibmvec(*this, Target, Function, Wide), uint64_t{0}));
      return;
    }
    const std::string Scalar = (Function + (Bytes == 4 ? "f" : "")).str();
    llvm::Function *Fast = llvm::Function::Create(
        GetInsertBlock()->getParent()->getFunctionType(), GlobalValue::ExternalWeakLinkage,
        formatv("_ZGV{0}N{1}{2}_{3}", Target.LetterInLibmvec, Width, std::string(Arity, 'v'),
                Scalar),
        Into);
    CreateRet(choose(
        wrap(CreateIsNotNull(Fast)),
        [&] {
          CallInst *Call = CreateCall(Fast, In);
          Call->setTailCall();
          return Values{Call};
        },
        [&] {
          const SmallVector<Typed> Inputs(map_range(In, [&](Value *X) { return Typed{X, Real}; }));
          return Values{forEachLane(
              *this, getAllOnesMask(ElementCount::getFixed(Width)), Inputs, Real,
              [&](const Values &Lane) { return callExternal(*this, Scalar, Real, Lane); })};
        })[0]);
  }

  /// LLVM may find 16-bit arithmetic again in what `lowerHalves` has left, and then calls these.
  bool defineConversion() {
    const std::tuple<StringRef, Type *, Type *> Known[] = {
        {"__extendhfsf2", getHalfTy(), getFloatTy()},
        {"__truncsfhf2", getFloatTy(), getHalfTy()},
        {"__truncdfhf2", getDoubleTy(), getHalfTy()},
        {"__truncsfbf2", getFloatTy(), getBFloatTy()},
        {"__truncdfbf2", getDoubleTy(), getBFloatTy()}};
    for (const auto &[Symbol, From, To] : Known)
      if (Symbol == Name) {
        // Both kinds are passed alike, and LLVM would call this very routine to return a `bfloat`.
        Type *Passed = To->isBFloatTy() ? getHalfTy() : To;
        Value *Converted = CreateFPCast(begin(Passed, From)[0], To);
        CreateRet(CreateBitCast(Converted, Passed));
        lowerHalves(*GetInsertBlock()->getParent(), Target);
        return true;
      }
    return false;
  }

  llvm::Module &Into;
  const Processor &Target;
  const StringRef Name;
  unsigned Width = 0, Bytes = 0;
  Type *Element = nullptr, *Vector = nullptr;
};

} // namespace

Value *loadLanes(Emitter &E, Type *Vector, Value *First, Int Stride, Value *Mask) {
  return callReader(E, "load", Vector, First, Stride, Mask);
}

Value *gatherLanes(Emitter &E, Type *Vector, Value *Base, Value *Offsets, Value *Mask) {
  return callReader(E, "gather", Vector, Base, E.CreateFreeze(Offsets), Mask);
}

void storeLanes(Emitter &E, Value *Vector, Value *First, Int Stride, Value *Mask) {
  callWriter(E, "store", Vector, First, Stride, Mask);
}

void packLanes(Emitter &E, Value *Vector, Value *First, Int Stride, Value *Mask) {
  callWriter(E, "pack", Vector, First, Stride, Mask);
}

void transpose(Emitter &E, unsigned ElementBytes, Value *From, Int FromStride, Value *To,
               Int ToStride, Int Rows, Int Columns) {
  callRoutine(E, "transpose", wideType(E.getIntNTy(8 * ElementBytes), LeastTransposed),
              E.getVoidTy(), {From, FromStride, To, ToStride, Rows, Columns},
              MemoryEffects::argMemOnly());
}

CallInst *callExternal(IRBuilderBase &B, StringRef Name, Type *Result,
                       ArrayRef<Value *> Arguments) {
  const SmallVector<Type *> Types(map_range(Arguments, [](Value *V) { return V->getType(); }));
  CallInst *Call = B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                                    Name, FunctionType::get(Result, Types, false)),
                                Arguments);
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::NoBuiltin);
  return Call;
}

bool isInLibmvec(StringRef Name) {
  return is_contained({"acos",  "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos",
                       "cosh",  "erf",   "erfc", "exp10", "exp2", "expm1", "hypot", "log",  "log10",
                       "log1p", "log2",  "pow",  "sin",   "sinh", "tan",   "tanh"},
                      Name);
}

Value *callLibmvec(IRBuilderBase &B, const Processor &Target, StringRef Name,
                   ArrayRef<Value *> Arguments) {
  auto Call = [&](ArrayRef<Value *> In) {
    Type *Own = In.front()->getType();
    return callRoutine(B, "math_" + Name, Own, Own, In, MemoryEffects::none());
  };
  const unsigned Width = widthOf(Arguments.front()->getType());
  const unsigned Native =
      Target.VectorBytes * 8 / Arguments.front()->getType()->getScalarSizeInBits();
  if (Width == 1)
    return Call(Arguments);
  Values Pieces;
  for (unsigned First = 0; First < Width; First += Native) {
    const SmallVector<int> Picks(
        map_range(seq(Native), [&](unsigned Lane) { return (First + Lane) % Width; }));
    Pieces.push_back(Call(
        Values(map_range(Arguments, [&](Value *X) { return B.CreateShuffleVector(X, Picks); }))));
  }
  return Pieces.size() > 1
             ? concatenateVectors(B, Pieces)
             : B.CreateShuffleVector(Pieces.front(), createSequentialMask(0, Width, 0));
}

std::optional<StringRef> libmvecNameOf(const CallInst &Call) {
  StringRef Name = Call.getCalledFunction()->getName();
  return Name.consume_front(MathPrefix) ? std::optional(Name.split('.').first) : std::nullopt;
}

bool defineRoutine(llvm::Module &Into, const Processor &Target, StringRef Name) {
  return RoutineWriter(Into, Target, Name).define();
}

} // namespace axlec::cpu
