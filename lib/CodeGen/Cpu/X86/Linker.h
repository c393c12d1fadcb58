// Joins object files into one run of bytes, so that the runtime needs no linker.
#pragma once

#include "Processor.h"

namespace axlec::cpu {

/// `Find` gives the object that defines a symbol, or nothing for one that the loader must supply.
llvm::Expected<format::CpuCode> link(llvm::StringRef Object, llvm::ArrayRef<std::string> Entries,
                                     llvm::function_ref<llvm::StringRef(llvm::StringRef)> Find);

} // namespace axlec::cpu
