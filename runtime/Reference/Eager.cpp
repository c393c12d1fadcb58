// The reference's primitives that do not depend on an element type.

#include "Errors/Faults.h"
#include "Memory/Strides.h"

#include <axle/detail/eager.h>
#include <axle/detail/edges.h>
#include <axle/error.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <optional>
#include <ranges>
#include <vector>

using namespace axle::runtime;

namespace axle::detail {
namespace {

thread_local int ElementScopes = 0;

bool stretches(const region &X, int Axis) { return (X.stretching >> Axis & 1) != 0; }

/// Stretches \p X to \p Shape, which has at least its rank. Fails if another extent differs.
bool stretchTo(region &X, const region &Shape) {
  while (X.rank < Shape.rank)
    X.insert_axis(0);
  for (int Axis = 0; Axis < Shape.rank; ++Axis) {
    if (stretches(X, Axis)) {
      X.extents[Axis] = Shape.extents[Axis];
      X.strides[Axis] = 0;
    } else if (X.extents[Axis] != Shape.extents[Axis]) {
      return false;
    }
  }
  X.stretching = Shape.stretching;
  return true;
}

node rowMajorCopy(const region &X) {
  node Copy = allocate_node(X, X.element_size);
  copyElements(X, Copy);
  return Copy;
}

index_t checkedIndex(index_t Index, index_t Extent, source_line Where = {}) {
  if (Index < 0 || Index >= Extent)
    raise(fault::element_index, Index, Extent, Where);
  return Index;
}

index_t positionAlong(const region &RowMajor, index_t Position, int Axis) {
  return Position / RowMajor.strides[Axis] % RowMajor.extents[Axis];
}

/// The indices have one shape.
std::byte *gathered(const region &X, const std::vector<node> &Indices, index_t Position) {
  index_t Offset = 0;
  for (int Axis = 0; const node &Along : Indices) {
    Offset += checkedIndex(load<index_t>(Along.at(Position)), X.extents[Axis]) * X.strides[Axis];
    ++Axis;
  }
  return X.data + Offset * X.element_size;
}

/// Where a gather or a selection found its elements.
struct Origin {
  node Place;
  std::vector<node> Indices;
  std::optional<node> Mask{};
};

} // namespace

struct node::block {
  std::unique_ptr<std::byte, void (*)(void *)> Elements;
  std::atomic<std::size_t> Owners = 1;
  std::optional<Origin> TakenFrom{};
};

node::node(const region &Elements, bool IsPlace) noexcept
    : region(Elements), names_memory(IsPlace) {}

node::node(const node &Other) noexcept
    : region(Other), storage(Other.storage), names_memory(Other.names_memory) {
  if (storage)
    ++storage->Owners;
}

node &node::operator=(const node &Other) noexcept {
  node Copy(Other);
  std::swap(storage, Copy.storage);
  region::operator=(Copy);
  names_memory = Copy.names_memory;
  return *this;
}

node::~node() {
  if (storage && --storage->Owners == 0)
    delete storage;
}

node allocate_node(const region &Shape, int ElementSize) {
  node Fresh(region::row_major(nullptr, ElementSize, Shape.rank, Shape.extents));
  const std::uint64_t Bytes = rangeOf(Fresh).size();
  Fresh.storage = new node::block{{allocateOnHost(Bytes, ElementSize), std::free}};
  Fresh.data = Fresh.storage->Elements.get();
  Fresh.stretching = Shape.stretching;
  std::memset(Fresh.data, 0, Bytes);
  return Fresh;
}

template <class Region> static region broadcastTogether(std::initializer_list<Region *> Operands) {
  region Common;
  for (const region *X : Operands) {
    region Wider = Common;
    while (Wider.rank < X->rank)
      Wider.insert_axis(0);
    for (int Own = 0, Axis = Wider.rank - X->rank; Own < X->rank; ++Own, ++Axis) {
      if (stretches(*X, Own))
        continue;
      if (!stretches(Wider, Axis) && Wider.extents[Axis] != X->extents[Own])
        throw makeFault(fault::shape_mismatch, extentsOf(Common), extentsOf(*X));
      Wider.extents[Axis] = X->extents[Own];
      Wider.stretching &= ~(1U << Axis);
    }
    Common = Wider;
  }
  for (region *X : Operands)
    stretchTo(*X, Common);
  return Common;
}

region broadcast_together(std::initializer_list<region *> Operands) {
  return broadcastTogether(Operands);
}

node snapshot(const node &X) { return X.names_memory ? rowMajorCopy(X) : X; }

node position_node(const node &X, int Axis) {
  node Result = allocate_node(X, sizeof(index_t));
  for (index_t I = 0, Size = Result.size(); I < Size; ++I)
    put<index_t>(Result.data + I * index_t{sizeof(index_t)},
                 Axis == all_axes ? I : positionAlong(Result, I, Axis));
  return Result;
}

void store_node(const node &Place, const node &Value) {
  node Whole = snapshot(Value);
  if (!stretchTo(Whole, Place))
    throw makeFault(fault::shape_mismatch, extentsOf(Place), extentsOf(Value));
  copyElements(Whole, Place);
}

node gather_node(const node &X, std::initializer_list<node *> Given) {
  node Result = allocate_node(broadcastTogether(Given), X.element_size);
  std::vector<node> Indices;
  for (const node *Along : Given)
    Indices.push_back(*Along);
  for (index_t I = 0, Size = Result.size(); I < Size; ++I)
    std::memcpy(Result.data + I * X.element_size, gathered(X, Indices, I), X.element_size);
  if (X.names_memory)
    Result.storage->TakenFrom = {X, std::move(Indices)};
  return Result;
}

void assign_node(const node &Elements, const node &Value) {
  if (!Elements.storage || !Elements.storage->TakenFrom)
    throw error(errc::argument, "this store would be lost: the left side is a value, not memory");
  const auto &[Place, Indices, Mask] = *Elements.storage->TakenFrom;
  node Whole = snapshot(Value), Target = Elements;
  const index_t Size = broadcast_together({&Target, &Whole}).size();
  std::vector<node> Stretched = Indices;
  for (node &Along : Stretched)
    stretchTo(Along, Target);
  for (index_t I = 0, Next = 0; I < Size; ++I) {
    while (Mask && !load<bool>(Mask->at(Next)))
      ++Next;
    std::memcpy(Mask ? Place.at(Next++) : gathered(Place, Stretched, I), Whole.at(I),
                Place.element_size);
  }
}

node extend_node(const node &X, beyond How, node Fill, std::initializer_list<index_t> Widths) {
  index_t Extents[max_rank] = {};
  const index_t *Sides = Widths.begin();
  for (std::ptrdiff_t Axis = 0; Axis < X.rank; ++Axis)
    Extents[Axis] = Sides[2 * Axis] + X.extents[Axis] + Sides[2 * Axis + 1];
  node Result = allocate_node(region::row_major(nullptr, 1, X.rank, Extents), X.element_size);
  broadcast_together({&Result, &Fill});
  for (index_t I = 0, Size = Result.size(); I < Size; ++I) {
    index_t Offset = 0;
    bool IsOwn = true;
    for (int Axis = 0; Axis < X.rank && IsOwn; ++Axis) {
      const index_t Index = positionAlong(Result, I, Axis) - Sides[std::ptrdiff_t{2} * Axis];
      IsOwn = How != beyond::fill || (Index >= 0 && Index < X.extents[Axis]);
      Offset += IsOwn ? index_inside(How, Index, X.extents[Axis]) * X.strides[Axis] : 0;
    }
    std::memcpy(Result.data + I * X.element_size,
                IsOwn ? X.data + Offset * X.element_size : Fill.at(I), X.element_size);
  }
  return Result;
}

node stack_node(int Axis, std::initializer_list<node *> Parts) {
  region Shape = broadcastTogether(Parts);
  Shape.insert_axis(Axis);
  Shape.extents[Axis] = std::ssize(Parts);
  Shape.stretching = 0;
  node Result = allocate_node(Shape, (*Parts.begin())->element_size);
  for (index_t Index = 0; const node *Part : Parts) {
    region Slab = Result;
    Slab.pick(Axis, Index++);
    copyElements(*Part, Slab);
  }
  return Result;
}

node reshape_node(const node &X, std::initializer_list<index_t> Given) {
  node Copy = rowMajorCopy(X);
  static_cast<region &>(Copy) = reshapedLike(Copy, Given);
  return Copy;
}

node select_node(node X, node Mask) {
  const index_t Size = broadcast_together({&X, &Mask}).size();
  node Result = allocate_node(shape_of(Size), X.element_size);
  index_t Count = 0;
  for (index_t I = 0; I < Size; ++I)
    if (load<bool>(Mask.at(I)))
      std::memcpy(Result.at(Count++), X.at(I), X.element_size);
  Result.extents[0] = Count;
  if (X.names_memory)
    Result.storage->TakenFrom = {X, {}, snapshot(Mask)};
  return Result;
}

void compact_node(node Place, const node &Selection) {
  Place.extents[0] = Selection.size();
  copyElements(Selection, Place);
}

node scratch_node(const node &X) {
  node Copy = rowMajorCopy(X);
  Copy.names_memory = true;
  Copy.stretching = 0;
  return Copy;
}

const std::byte *element_address(const region &X, std::initializer_list<index_t> Indices,
                                 source_line Where) {
  index_t Offset = 0;
  for (int Axis = 0; index_t Index : Indices) {
    const index_t Extent = X.extents[Axis];
    if (ElementScopes == 0 && -Extent <= Index && Index < 0)
      Index += Extent;
    Offset += checkedIndex(Index, Extent, Where) * X.strides[Axis++];
  }
  return X.data + Offset * X.element_size;
}

element_scope::element_scope() { ++ElementScopes; }
element_scope::~element_scope() { --ElementScopes; }

lines::lines(const region &X, int Axis) : ordered(X), count(1), length(X.size()) {
  if (Axis == all_axes)
    return;
  const unsigned Folded = folded_axes(Axis, X.rank);
  int Order[max_rank] = {};
  auto IsKept = [&](int K) { return (Folded >> K & 1) == 0; };
  const auto Axes = std::views::iota(0, X.rank);
  int *Rest = std::ranges::copy_if(Axes, Order, IsKept).out;
  std::ranges::remove_copy_if(Axes, Rest, IsKept);
  ordered.permute(Order);

  others = ordered;
  others.rank = static_cast<int>(Rest - Order);
  others.stretching &= (1U << others.rank) - 1;
  count = others.size();
  length = 1;
  for (int K = others.rank; K < X.rank; ++K)
    length *= ordered.extents[K];
}

} // namespace axle::detail
