// The fields of each struct in an image, in the order in which they are encoded.
#pragma once

#include "Image.h"

#include <concepts>
#include <type_traits>

namespace axle::format {

// A structured binding must name every member, so a list that misses one does not compile.
#define AXLE_FIELDS(Struct, ...)                                                                   \
  template <typename T, typename Visitor>                                                          \
    requires std::same_as<std::remove_const_t<T>, Struct>                                          \
  void visitFields(T &Object, Visitor Visit) {                                                     \
    auto &[__VA_ARGS__] = Object;                                                                  \
    Visit(__VA_ARGS__);                                                                            \
  }

AXLE_FIELDS(Size, Op, A, B, C)
AXLE_FIELDS(SourceLine, File, Line)
AXLE_FIELDS(Check, What, Holds, First, Second, Where)
AXLE_FIELDS(FaultSite, What, Where)
AXLE_FIELDS(Parameter, Name, Type, Use, Rank, Bytes, IsOverwritten)
AXLE_FIELDS(ReturnValue, Type, IsArray, Rank, Bytes)
AXLE_FIELDS(Buffer, Kind, Index, ElementBytes, Extents, FirstStage, LastStage)
AXLE_FIELDS(Operand, Buffer, ElementBytes, Offset, Strides, Word, StrideWord, IsWritten, IsVector,
            IsSameForAllLines)
AXLE_FIELDS(SizeWord, Size, Word)
AXLE_FIELDS(ValueWords, Parameter, Word)
AXLE_FIELDS(Variant, Suits, Entry, Threads, SharedBytes, Items, VectorWidth, Ptx, Cubins)
AXLE_FIELDS(Stage, Kind, Where, Extents, Axis, KeepsOrder, HasEpilogue, IsStencil,
            OnlyLinesHaveResults, Phases, AccumulatorBytes, TreeRadixBits, LineSlotBytes, Words,
            Operands, Sizes, Values, Variants, Bins, MostBins)
AXLE_FIELDS(SafeAlias, In, Out)
AXLE_FIELDS(Image, Name, Where, Targets, HasLineInfo, Parameters, Results, Sizes, Checks, Sites,
            Buffers, SafeAliases, Stages)

#undef AXLE_FIELDS

} // namespace axle::format
