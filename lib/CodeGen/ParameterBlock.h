// Where the words lie that one variant of a stage gets from the host.
#pragma once

#include "HostInt.h"

#include "llvm/ADT/MapVector.h"

namespace axlec {

/// After the runtime's words come the stage's, which all its variants have in the same places. Then
/// each host integer gets a word when the variant's code first asks for it.
class ParameterBlock {
public:
  explicit ParameterBlock(const Stage &S) {
    Guard = S.IsGuarded ? Next++ : 0;
    for (const Operand &O : S.Operands)
      Addresses.push_back({O.Buffer, O.ElementBytes, O.Offset, Next++});
    for (SizeId Size : S.Sizes)
      Sizes.push_back({Size, Next++});
    for (const auto &[Index, Bytes] : S.Values) {
      Values.push_back({Index, size()});
      Next = size() + llvm::divideCeil(Bytes, 8);
    }
  }

  unsigned wordOf(HostInt Value) {
    const auto [Entry, IsNew] = Geometry.try_emplace(Value.id(), Next);
    Next += IsNew;
    return Entry->second;
  }

  /// Even, since the block and its values are aligned to 16 bytes.
  unsigned size() const { return llvm::alignTo(Next, 2); }

  unsigned Guard = 0;
  std::vector<format::AddressWord> Addresses; // by operand
  std::vector<format::SizeWord> Sizes;
  std::vector<format::ValueWords> Values;
  llvm::MapVector<SizeId, unsigned> Geometry;

private:
  unsigned Next = format::FirstFreeWord;
};

} // namespace axlec
