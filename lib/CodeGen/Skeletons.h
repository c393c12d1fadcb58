// The GPU algorithms. Each has a function that says which variants a stage gets and how they are
// shaped, and one that writes a variant's body.
#pragma once

#include "Folds.h"
#include "axle/CodeGen/CodeGen.h"

namespace axlec {

/// A copy of `S.Layout` with its variants, which still lack their names, shared memory and code.
format::Stage chooseVariants(const Stage &S, const CodeGenOptions &Options);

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

} // namespace axlec
