// The GPU algorithms. `chooseVariants` says which a stage gets, and each `emit` writes one's body.
#pragma once

#include "CodeGen/CodeGen.h"
#include "CodeGen/Gpu/Parts/Folds.h"
#include "CodeGen/Sweeps.h"

namespace axlec {

/// A copy of `S.Layout` with its variants, which still lack their names, shared memory and code.
format::Stage chooseVariants(const Stage &S, const CodeGenOptions &Options);

/// How many blocks ptxas should leave registers for on a multiprocessor, or 0 to let it choose.
unsigned blocksToFit(const Stage &S, const format::Variant &Shape);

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
void emitColumns(const KernelRequest &Request);
void emitShort(const KernelRequest &Request);
void emitLong(const KernelRequest &Request);
void emitWithBins(const KernelRequest &Request);

/// One tile of a map. `Uniform`, if any, has values that are already computed.
void emitMapTile(const KernelRequest &Request, Int Index, const Frame *Uniform);

/// How many elements the blocked variant would hold of the loads that all lines share, or 0.
unsigned stretchOfSharedLoads(const Stage &S);

/// Whether a stage along an axis can do with one visit to each element: no scan follows another,
/// and nothing but the lines' results follows a reduction.
bool foldsInOnePass(const Stage &S);

} // namespace axlec
