#include "StoredStage.h"

using namespace llvm;

namespace axlec {

format::Stage describeStage(const Stage &S) {
  const ParameterBlock Common(S);
  return {S.Where,       0,  S.Extents, Common.Addresses, Common.Sizes,
          Common.Values, {}, {},        Common.Guard};
}

void describeWords(const ParameterBlock &Block, format::Stage &Stored, format::Variant &Own) {
  for (auto [Size, Word] : Block.Geometry)
    Own.Geometry.push_back({Size, Word});
  Stored.Words = std::max(Stored.Words, Block.size());
}

void keepUsedSizes(format::Stage &Stored, const StageProgram &Host) {
  std::vector<SizeId *> Uses;
  for (format::Variant &V : Stored.Variants) {
    append_range(Uses, std::array{&V.Applies, &V.IsPreferred, &V.Blocks, &V.Passes,
                                  &V.IdleInLastPass, &V.ScratchBytes, &V.ArenaBytes,
                                  &V.MoreSharedBytes, &V.ClusterBlocks, &V.ThreadBytes, &V.Turn});
    for (format::SizeWord &Word : V.Geometry)
      Uses.push_back(&Word.Size);
  }
  Stored.Program = Host.extract(Uses);
}

} // namespace axlec
