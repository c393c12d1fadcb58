// A variant's PTX for each target.
#pragma once

#include "CodeGen/CompilerPool.h"

namespace axlec {

/// Makes a variant's code for one target, and names the first later one that needs other code.
using VariantGenerator =
    llvm::function_ref<std::pair<std::unique_ptr<llvm::Module>, uint32_t>(uint32_t Target)>;

/// The pool will fill in the PTX of `Shape`, which must stay where it is until then. The generator
/// is done when this returns.
void startTargets(CompilerPool &Pool, const CodeGenOptions &Options, format::Variant &Shape,
                  size_t Kernel, VariantGenerator Generate);

} // namespace axlec
