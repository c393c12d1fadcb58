// The GPU algorithms. `chooseVariants` says which a stage gets, and each `emit` writes one's body.
#pragma once

#include "Folds.h"
#include "Sweeps.h"
#include "axle/CodeGen/CodeGen.h"

namespace axlec {

/// A copy of `S.Layout` with its variants, which still lack their names, shared memory and code.
format::Stage chooseVariants(const Stage &S, const CodeGenOptions &Options);

/// For a map or a reduction that adds into vectors.
void addVariantsWithBins(const Stage &S, format::Stage &Layout);

/// What a skeleton is given.
struct KernelRequest {
  StageCode &Code;
  const format::Stage &Layout;
  const format::Variant &Shape;
  const CodeGenOptions &Options;
};

void emitScalar(const KernelRequest &Request);
void emitMap(const KernelRequest &Request);
void emitReduce(const KernelRequest &Request);
void emitScan(const KernelRequest &Request);
void emitAxis(const KernelRequest &Request);
void emitTiled(const KernelRequest &Request);
void emitBlocked(const KernelRequest &Request);
void emitWithBins(const KernelRequest &Request);

/// One tile of a map. `Uniform`, if any, has values that are already computed.
void emitMapTile(const KernelRequest &Request, Int Index, const Frame *Uniform);

/// Whether a load changes only along the stage's axis.
bool isSameForAllLines(const Stage &S, const Node &Load);

} // namespace axlec
