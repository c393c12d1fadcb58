// The tag of each field in the encoding. A tag keeps its meaning for ever, and is never used again.
#pragma once

#include "Image.h"

#include <tuple>

namespace axle::format {

template <typename Struct, typename Value> struct Tagged {
  std::uint32_t Tag;
  Value Struct::*Member;
};

template <typename Struct> struct Schema;

struct AnyField {
  template <typename T> operator T() const;
};

template <typename Struct, typename... Values>
constexpr auto allFields(Tagged<Struct, Values>... Each) {
  static_assert(
      !requires { Struct{(void(Each), AnyField{})..., AnyField{}}; }, "a field has no tag");
  return std::tuple(Each...);
}

#define AXLE_SCHEMA(Struct, ...)                                                                   \
  template <> struct Schema<Struct> {                                                              \
    using Self = Struct;                                                                           \
    static constexpr auto Fields = allFields(__VA_ARGS__);                                         \
  };
#define AT(Tag, Name) (Tagged<Self, decltype(Self::Name)>{Tag, &Self::Name})

AXLE_SCHEMA(Size, AT(1, Op), AT(2, A), AT(3, B), AT(4, C))
AXLE_SCHEMA(SourceLine, AT(1, File), AT(2, Line))
AXLE_SCHEMA(Check, AT(1, What), AT(2, Holds), AT(3, First), AT(4, Second), AT(5, Where))
AXLE_SCHEMA(FaultSite, AT(1, What), AT(2, Where))
AXLE_SCHEMA(Type, AT(1, Spelling), AT(2, Bytes), AT(3, Code), AT(4, IsEnum), AT(5, Alignment),
            AT(6, Fields))
AXLE_SCHEMA(Field, AT(1, Name), AT(2, Element), AT(3, Offset), AT(4, Extents), AT(5, Bits),
            AT(6, FirstBit))
AXLE_SCHEMA(Parameter, AT(1, Name), AT(2, Element), AT(3, Use), AT(4, Rank), AT(5, IsOverwritten),
            AT(6, IsSplit))
AXLE_SCHEMA(ReturnValue, AT(1, Element), AT(2, IsArray), AT(3, Rank))
AXLE_SCHEMA(Buffer, AT(1, Kind), AT(2, Index), AT(3, ElementBytes), AT(4, Extents),
            AT(5, FirstStage), AT(6, LastStage), AT(7, MayEndEarly), AT(8, Lies), AT(9, WholeRows))
AXLE_SCHEMA(AddressWord, AT(1, Buffer), AT(2, ElementBytes), AT(3, Offset), AT(4, Word))
AXLE_SCHEMA(SizeWord, AT(1, Size), AT(2, Word))
AXLE_SCHEMA(ValueWords, AT(1, Parameter), AT(2, Word))
AXLE_SCHEMA(Variant, AT(1, Name), AT(2, Entry), AT(3, Threads), AT(4, SharedBytes), AT(5, Applies),
            AT(6, IsPreferred), AT(7, Blocks), AT(8, Passes), AT(9, IdleInLastPass),
            AT(10, ScratchBytes), AT(11, ArenaBytes), AT(12, Geometry), AT(13, Ptx), AT(14, Cubins),
            AT(15, MoreSharedBytes), AT(16, ClusterBlocks), AT(17, ThreadBytes), AT(18, Turn))
AXLE_SCHEMA(Fixup, AT(1, Offset), AT(2, Symbol))
AXLE_SCHEMA(CpuCode, AT(1, Needs), AT(2, Bytes), AT(3, Fixups), AT(4, Entries))
AXLE_SCHEMA(Stage, AT(1, Where), AT(2, Words), AT(3, Extents), AT(4, Addresses), AT(5, Sizes),
            AT(6, Values), AT(7, Program), AT(8, Variants), AT(9, GuardWord))
AXLE_SCHEMA(SafeAlias, AT(1, In), AT(2, Out))
AXLE_SCHEMA(Range, AT(1, First), AT(2, End))
AXLE_SCHEMA(Block, AT(1, Sizes), AT(2, Checks), AT(3, Buffers), AT(4, Stages))
AXLE_SCHEMA(Step, AT(1, Kind), AT(2, Subject), AT(3, Other), AT(4, IsOnDevice), AT(5, Sizes),
            AT(6, Condition), AT(7, Starts), AT(8, Advances), AT(9, Body), AT(10, Where))
AXLE_SCHEMA(RowStep, AT(1, Edge), AT(2, Length), AT(3, Scale), AT(4, Base))
AXLE_SCHEMA(RowMap, AT(1, Step), AT(2, Low), AT(3, High), AT(4, Divisor), AT(5, Then))
AXLE_SCHEMA(Owner, AT(1, Reach), AT(2, Rows))
AXLE_SCHEMA(Window, AT(1, Buffer), AT(2, Reach), AT(3, IsWritten))
AXLE_SCHEMA(Split, AT(1, IsDivided), AT(2, IsInOnePiece), AT(3, Length), AT(4, DividedBy),
            AT(5, Windows), AT(6, Collected))
AXLE_SCHEMA(Image, AT(1, Features), AT(2, Name), AT(3, Where), AT(4, Targets), AT(5, HasLineInfo),
            AT(6, Parameters), AT(7, Results), AT(8, Sizes), AT(9, Checks), AT(10, Sites),
            AT(11, Buffers), AT(12, SafeAliases), AT(13, Stages), AT(14, Variables), AT(15, Blocks),
            AT(16, Steps), AT(17, CpuStages), AT(18, CpuCodes), AT(19, Splits))

#undef AT
#undef AXLE_SCHEMA

} // namespace axle::format
