// Adds the code for GPUs to images.
#pragma once

#include "CodeGen/CompilerPool.h"

namespace axlec {

/// The image must stay where it is until the pool has finished.
void startGpuStages(const Plan &P, llvm::LLVMContext &Context, size_t Kernel,
                    const CodeGenOptions &Options, format::Image &Into, CompilerPool &Pool);

/// As one module, for the highest target.
llvm::Error printGpuKernels(llvm::ArrayRef<Plan> Plans, const Module &Program,
                            const CodeGenOptions &Options, Listing What, llvm::raw_ostream &Out);

} // namespace axlec
