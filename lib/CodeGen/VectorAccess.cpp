// The loads and stores of a vector of elements. Operands that lie a constant apart in one array,
// such as the places along a short axis or the even and odd elements, share their instructions.
#include "CodeGen/Scalars/LineTable.h"
#include "ElementCode.h"
#include "Packing.h"

using namespace llvm;

namespace axlec {
namespace {

/// Elements that one instruction moves. It starts at a multiple of its length.
struct Piece {
  int64_t First;
  unsigned Count;
};

/// The fewest pieces that hold the wanted elements, and none that lies outside them. `FillsGaps`
/// allows those in between.
SmallVector<Piece> cover(const std::set<int64_t> &Wanted, unsigned Most, bool FillsGaps) {
  auto IsAllowed = [&](int64_t At) {
    return FillsGaps ? *Wanted.begin() <= At && At <= *Wanted.rbegin() : Wanted.contains(At);
  };
  SmallVector<Piece> Pieces;
  for (auto Next = Wanted.begin(); Next != Wanted.end();) {
    Piece Best{*Next, 1};
    auto After = std::next(Next);
    for (unsigned Count = 2; Count <= Most; Count *= 2) {
      const int64_t First = *Next & -int64_t{Count};
      if (!all_of(seq(First, First + Count), IsAllowed))
        break;
      if (const auto Beyond = Wanted.lower_bound(First + Count); Beyond != After) {
        Best = {First, Count};
        After = Beyond;
      }
    }
    Pieces.push_back(Best);
    Next = After;
  }
  return Pieces;
}

unsigned longestPiece(const Operand &O, const Pattern &Own, unsigned Width) {
  return vectorAlignment(O.ElementBytes, Width * std::abs(Own.Pitch)) / O.ElementBytes;
}

} // namespace

const Pattern &ElementCode::patternOf(NodeId Id) const {
  static const Pattern OneVector{Motion::Packed};
  return Vectors ? (*Vectors)[S.Nodes[Id].Index] : OneVector;
}

Int ElementCode::isWhole(NodeId Id, Value *Address, unsigned Width) {
  const Operand &O = operandOf(Id);
  if (patternOf(Id).How == Motion::Packed)
    return M.truth(true);
  const size_t Last = S.Extents.size() - 1;
  const HostInt IsRun = Space.stride(O, Last) == 1 &&
                        Space.staysInVector(O.Quotients, Last, Width, Vectors->StartsAligned);
  // One test for both: the host leaves a low bit set unless the elements are neighbours.
  const Int Bits = M.wrap(M.CreatePtrToInt(Address, M.getInt32Ty())) | M.fromHost(!IsRun).narrow();
  return Bits % std::max(vectorAlignment(O.ElementBytes, Width), 2u) == 0;
}

Values ElementCode::loadLoosely(NodeId Id, MutableArrayRef<Frame> Vector) {
  Type *Element = S.Nodes[Id].Type;
  Value *Address = sourceOf(Id, Vector.front());
  return M.choose(
      isWhole(Id, Address, Vector.size()),
      [&] {
        return loadUnits(M, Element, Vector.size(),
                         [&](unsigned At) { return M.offset(Address, At); });
      },
      [&] {
        return toUnits(M, Values(map_range(Vector, [&](Frame F) {
                         return M.CreateLoad(Element, sourceOf(Id, F));
                       })));
      });
}

/// Issues all loads first, and hands out their elements afterwards.
class ElementCode::VectorLoads {
public:
  VectorLoads(ElementCode &Code, MutableArrayRef<Frame> Vector)
      : Code(Code), M(Code.M), Vector(Vector) {}

  Values issue(ArrayRef<NodeId> Inputs) {
    MapVector<uint32_t, NodeIds> ByLeader;
    for (NodeId Id : Inputs) {
      const Node &N = Code.S.Nodes[Id];
      if (N.Kind != NodeKind::Load || N.Varies != Scope::Element)
        continue;
      if (Vector.size() > 1 && Code.patternOf(Id).Leader)
        ByLeader[*Code.patternOf(Id).Leader].push_back(Id);
      else
        issueAlone(Id);
    }
    for (const NodeIds &Loads : make_second_range(ByLeader))
      issueTogether(Loads);
    return Raw;
  }

  void handOut(ArrayRef<Value *> Rest) {
    for (const Load &Each : Issued) {
      const Values Own = take(Rest, Each.RawCount);
      const Values Elements = Each.Packed ? fromUnits(M, Own, Each.Element, Each.Packed) : Own;
      for (const auto &[Id, Lane, Position] : Each.Uses)
        Vector[Lane].Known[Id] = Elements[Position];
    }
  }

private:
  struct Load {
    Type *Element;
    size_t RawCount;
    unsigned Packed; // how many elements the values hold as units, or 0 if they are the elements
    SmallVector<std::tuple<NodeId, unsigned, unsigned>> Uses{};
  };

  Load &add(NodeId Id, const Values &Loaded, unsigned Packed) {
    append_range(Raw, Loaded);
    return Issued.emplace_back(Load{Code.S.Nodes[Id].Type, Loaded.size(), Packed});
  }

  void issueAlone(NodeId Id) {
    const AtLine Line(M, Code.S.Nodes[Id].Where);
    const unsigned Width = Vector.size();
    auto Single = [&](const Frame &F) -> Value * {
      return M.CreateLoad(Code.S.Nodes[Id].Type, Code.addressOf(Id, F));
    };
    auto Shared = [&] { return Values(Width, Single(Vector.front())); };
    const Operand &O = Code.operandOf(Id);
    Load *Added = nullptr;
    if (Width > 1 && O.IsVector) {
      Added = &add(Id, Code.loadLoosely(Id, Vector), Width);
    } else if (Width > 1 && !O.Quotients.empty()) {
      const HostInt Stays = Code.Space.staysInVector(O.Quotients, Code.S.Extents.size() - 1, Width,
                                                     Code.Vectors->StartsAligned);
      Added = &add(Id,
                   M.choose(M.fromHost(Stays) != 0, Shared,
                            [&] { return Values(map_range(Vector, Single)); }),
                   0);
    } else {
      Added = &add(Id, {Single(Vector.front())}, 0);
    }
    for (unsigned Lane : seq(Width))
      Added->Uses.emplace_back(Id, Lane, Added->Packed || Added->RawCount > 1 ? Lane : 0);
  }

  void issueTogether(ArrayRef<NodeId> Loads) {
    const NodeId First = Loads.front();
    const AtLine Line(M, Code.S.Nodes[First].Where);
    const Operand &O = Code.operandOf(First);
    std::multimap<int64_t, std::pair<NodeId, unsigned>> Uses;
    for (NodeId Id : Loads)
      for (unsigned Lane : seq(Vector.size()))
        Uses.emplace(Code.patternOf(Id).Place + Lane * Code.patternOf(Id).Pitch,
                     std::pair(Id, Lane));
    const auto Places = make_first_range(Uses);
    // Another thread may be writing the gaps.
    const bool FillsGaps = none_of(Code.S.Operands, [&](const Operand &Other) {
      return Other.IsWritten && Other.Buffer == O.Buffer;
    });

    Value *Address = Code.addressOf(First, Vector.front());
    const Pattern &Own = Code.patternOf(First);
    for (const auto [Start, Count] :
         cover({Places.begin(), Places.end()}, longestPiece(O, Own, Vector.size()), FillsGaps)) {
      const int64_t Bytes = (Start - Own.Place) * O.ElementBytes;
      Load &Added = add(First,
                        loadUnits(M, Code.S.Nodes[First].Type, Count,
                                  [&](unsigned) { return M.offset(Address, Bytes); }),
                        Count);
      for (const auto &[Place, Use] :
           make_range(Uses.lower_bound(Start), Uses.lower_bound(Start + Count)))
        Added.Uses.emplace_back(Use.first, Use.second, Place - Start);
    }
  }

  ElementCode &Code;
  KernelWriter &M;
  const MutableArrayRef<Frame> Vector;
  std::vector<Load> Issued;
  Values Raw;
};

Frames ElementCode::fetch(ArrayRef<NodeId> Inputs, const Frame &First, unsigned Width,
                          std::optional<Int> Exists) {
  Frames Vector = vectorAt(First, Width);
  VectorLoads Loads(*this, Vector);
  Values Raw;
  Loads.handOut(M.choose(
      Exists.value_or(M.truth(true)), [&] { return Raw = Loads.issue(Inputs); },
      [&] {
        return Values(
            map_range(Raw, [](Value *Each) { return Constant::getNullValue(Each->getType()); }));
      }));
  return Vector;
}

void ElementCode::store(NodeId Id, ArrayRef<Frame> Vector, const Values &Elements) {
  Value *Address = addressOf(Id, Vector.front());
  if (Elements.size() == 1) {
    M.CreateStore(Elements.front(), Address);
    return;
  }
  // 16-bit floats are converted in pairs only if nothing else uses the single ones.
  const bool InPairs = Elements.front()->getType()->getScalarSizeInBits() == 16;
  const Values Units = toUnits(M, Elements);
  M.choose(
      isWhole(Id, Address, Elements.size()),
      [&] {
        storeVector(M, Units, [&](unsigned At) { return M.offset(Address, At); });
        return Values{};
      },
      [&] {
        if (InPairs) {
          M.loop(M.i32(0), M.i32(Elements.size()), M.i32(2), Units, [&](Int First, Values Rest) {
            Frame Pair = Vector.front();
            Pair.Position.back() = Pair.Position.back() + First;
            for (auto [Element, F] :
                 zip_equal(fromUnits(M, Rest, M.getInt16Ty(), 2), vectorAt(Pair, 2)))
              M.CreateStore(Element, addressOf(Id, F));
            std::rotate(Rest.begin(), Rest.begin() + 1, Rest.end());
            return Rest;
          });
          return Values{};
        }
        for (auto [Element, F] : zip_equal(Elements, Vector))
          M.CreateStore(Element, addressOf(Id, F));
        return Values{};
      });
}

void ElementCode::storeTogether(ArrayRef<NodeId> Stores, MutableArrayRef<Frame> Vector) {
  const NodeId First = Stores.front();
  const AtLine Line(M, S.Nodes[First].Where);
  std::map<int64_t, Value *> Elements;
  for (NodeId Id : Stores)
    for (auto [Lane, F] : enumerate(Vector))
      Elements[patternOf(Id).Place + int64_t(Lane) * patternOf(Id).Pitch] = subjects(Id, F).front();
  const auto Places = make_first_range(Elements);

  const Operand &O = operandOf(First);
  Value *Address = addressOf(First, Vector.front());
  for (const auto [Start, Count] : cover({Places.begin(), Places.end()},
                                         longestPiece(O, patternOf(First), Vector.size()), false))
    storeVector(
        M,
        Values(map_range(seq(Start, Start + Count), [&](int64_t At) { return Elements.at(At); })),
        [&](unsigned) {
          return M.offset(Address, (Start - patternOf(First).Place) * O.ElementBytes);
        });
}

} // namespace axlec
