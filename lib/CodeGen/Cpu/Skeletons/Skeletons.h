// The ways in which a CPU's threads can run a stage. All sizes follow from the stage and its
// arguments, and none from the machine, so results do not depend on the number of threads.
#pragma once

#include "CodeGen/CodeGen.h"
#include "CodeGen/Cpu/Vectors/Folds.h"

#include <deque>

namespace axlec::cpu {

struct Variant {
  std::string Name;
  IndexSpace Space;
  /// As in `format::Variant`, but that it is preferred to those that were offered before it.
  HostInt Applies, IsPreferred, Blocks, Passes, IdleInLastPass, ScratchBytes, ThreadBytes, Turn;
  std::function<void(BlockCode &)> Emit{};
};

class Offers {
public:
  /// Asks the skeletons for the stage's kind.
  Offers(const Stage &S, StageProgram &Host, const CodeGenOptions &Options,
         const llvm::DataLayout &Layout);

  /// A variant that applies, is preferred, and has one block and one pass.
  Variant &add(llvm::StringRef Name, const IndexSpace &Space);

  /// Of one value of each.
  int64_t bytesOf(llvm::ArrayRef<NodeId> Nodes) const;
  /// `Usual`, or for the tests a number that small arrays reach.
  int64_t sized(int64_t Usual, int64_t Small) const { return Options.SmallTiles ? Small : Usual; }

  const Stage &S;
  StageProgram &Host;
  const CodeGenOptions &Options;
  const llvm::DataLayout &Layout;
  /// Elements that are worth waking a thread for.
  const int64_t BlockElements;
  std::deque<Variant> All;
};

void offerRows(Offers &Offered);
void offerShortRows(Offers &Offered);
void offerStencil(Offers &Offered);
void offerStrips(Offers &Offered);
void offerColumns(Offers &Offered);
void offerContraction(Offers &Offered);
void offerSort(Offers &Offered);

/// Lanes for a stage's elements. Where they hold partial results, AVX2 gets as many as AVX-512, so
/// that the two round alike.
unsigned widthFor(const BlockCode &Code, bool HoldPartials);

/// The lanes' course along the last axis that the host may have moved there.
Course alongMovableAxes(const BlockCode &Code, unsigned Width);

/// Makes a long axis the last of the first `Rank`, if that one is too short for vectors. Returns
/// whether it did.
HostInt bringLongAxisLast(IndexSpace &Space, size_t Rank);

} // namespace axlec::cpu
