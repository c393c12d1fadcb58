// A stage as an image holds it, for any target.
#pragma once

#include "ParameterBlock.h"

namespace axlec {

/// All but its program and its variants.
format::Stage describeStage(const Stage &S);

/// Once a variant's code has asked for all its words.
void describeWords(const ParameterBlock &Block, format::Stage &Stored, format::Variant &Own);

/// Gives it its program. The host evaluates every step, so only those that a variant uses remain.
void keepUsedSizes(format::Stage &Stored, const StageProgram &Host);

} // namespace axlec
