// One tile of a contraction's results, over a stretch of the folded axis, for a team of threads.
// The team leaves the results in shared memory, whichever way it computes them.
#pragma once

#include "CodeGen/Contraction.h"
#include "CodeGen/Gpu/Parts/Folds.h"

namespace axlec {

struct TileShape {
  unsigned Sides[2];     // rows and columns
  unsigned Threads;      // of a team: a warp, or a whole block
  unsigned Depth;        // of the slabs in which the operands pass through shared memory
  bool InGroups = false; // see `foldInGroups`

  /// Rows of results stay aligned, and start in different banks.
  unsigned pitch() const { return Sides[1] + 4; }
};

struct TileWork {
  StageCode &Code;
  const Contraction &Form;
  const TileShape &Shape;
  Folds &Fold;
  /// Has the batch's position, and what never changes.
  const Frame &Batch;
  Int Corner[2];
  Int Begin, End; // not empty
  Int Thread;     // in the team
  llvm::Value *Memory;

  void synchronise() const { Shape.Threads == WarpSize ? Code.M.syncWarp() : Code.M.barrier(); }

  /// Of a side's element at this place in the tile, or of the last one that leaves room for a run.
  Frame frameAt(Contraction::Part Side, Int Place, Int Step, Int Run) const {
    Frame F{&Batch, Batch.Position};
    Form.place(Code, Side, min(Corner[Side] + Place, Code.M.fromHost(Form.extent(Side)) - Run), F);
    F.Position.push_back(Step.wide());
    return F;
  }

  /// The accumulators of neighbouring columns, whose count divides the first.
  void leave(Int Row, Int Column, const Values &Sets) const;
};

/// Any function and operator. Each thread folds a small tile in registers, in order. The operands
/// come from memory in runs of `Width`.
void foldInRegisters(const TileWork &Work, unsigned Width);
unsigned slabBytes(const Stage &S, const Contraction &Form, const TileShape &Shape);
/// Whether a side's operands run through memory along the folded axis, and not across it.
HostInt runsAlongFold(const Stage &S, const IndexSpace &Space, const Contraction &Form,
                      Contraction::Part Side);

/// Whether the stage has one reduction, of the floating products of one value from each side.
bool foldsProducts(const Stage &S, const Contraction &Form);
/// The format in which tensor cores can do the stage's reduction, if there is one.
std::optional<factors> tensorFormat(const Stage &S, const Contraction &Form);
/// With so many slabs in flight or in use.
void foldOnTensorCores(const TileWork &Work, unsigned Slabs);
/// The same by `Machine::startProducts`, with a depth of 64 and a warp for each 16 rows.
void foldInGroups(const TileWork &Work, unsigned Slabs);
unsigned tensorSlabBytes(const Stage &S, const Contraction &Form, const TileShape &Shape);

} // namespace axlec
